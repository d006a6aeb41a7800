"""What the path of a file says of its rows: their player, or the parts that a pattern names."""

import glob
import os
import re
from pathlib import Path

from credrank._display import listed
from credrank._options import flag
from credrank.errors import InputError

_PART = re.compile(r"\{([^\W\d]\w*)\}")
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


def matches_of(pattern: str) -> dict[str, dict[str, str]]:
    """Find the paths that fit a pattern such as 'runs/{player}/*.csv', each with its parts."""
    names = [name for name in sorted(glob.glob(_PART.sub("*", pattern))) if name != pattern]
    if not _PART.search(pattern):
        return {name: {} for name in names}
    longest, shortest = (_expression(Path(pattern).as_posix(), each) for each in ("+", "+?"))
    found = {}
    for name in names:
        one, other = (each.fullmatch(Path(name).as_posix()) for each in (longest, shortest))
        if one and other:
            if one.groupdict() != other.groupdict():
                raise InputError(
                    f"{name!r} fits the pattern in two ways, {one.groupdict()} and "
                    f"{other.groupdict()}. Put more of the fixed text between the parts."
                )
            found[name] = one.groupdict()
    return found


def _expression(pattern: str, repeat: str) -> re.Pattern[str]:
    pieces, seen = [], set()
    for piece in re.split(r"(\{[^\W\d]\w*\}|[*?]|\[[^]]+\])", pattern):
        if part := _PART.fullmatch(piece):
            pieces.append(f"(?P={part[1]})" if part[1] in seen else f"(?P<{part[1]}>[^/]{repeat})")
            seen.add(part[1])
        else:
            # `glob` has already matched a set of characters.
            one = re.fullmatch(r"\[[^]]+\]", piece)
            pieces.append(_WILDCARDS.get("?" if one else piece) or re.escape(piece))
    return re.compile("".join(pieces))


def pattern_name(pattern: object, path: Path) -> str:
    """Name the player of a pattern that has no part for it: after the folder above its parts."""
    above = os.path.dirname(_PART.split(os.path.expanduser(str(pattern)))[0])
    return Path(*path.parts[: len(Path(above).parts)]).resolve().name


def refuse_two_ways(paths: list[Path]) -> None:
    """Refuse to take each file for a player where the paths vary in two parts, as runs' do."""
    if not (varying := _varying(paths))[1:]:
        return
    parts = [path.parts for path in paths]
    if all(len({each[at] for each in parts}) == len(paths) for at in varying):
        return

    def pattern(first: str, last: str) -> str:
        pieces = [*("*" if at in varying else part for at, part in enumerate(parts[0]))]
        pieces[varying[0]], pieces[varying[-1]] = first, last
        if varying[-1] == len(pieces) - 1:
            pieces[-1] += paths[0].name[len(_stem(paths[0])) :]
        return repr(str(Path(*pieces)))

    outer, inner = (
        listed(dict.fromkeys(p[at] for p in parts), 2) for at in (varying[0], varying[-1])
    )
    raise InputError(
        f"No column names the players, and the paths vary in two parts ({outer}; {inner}).",
        f"Say what each is with a pattern: {pattern('{player}', '{trial}')} for repeated runs, "
        f"{pattern('{player}', '{category}')} for different sets of questions, or "
        f"{pattern('{category}', '{player}')}. If every file is a player, give "
        f"{flag('player', 'file')}.",
    )


def _varying(paths: list[Path]) -> list[int]:
    if len({len(path.parts) for path in paths}) != 1:
        return []
    columns = zip(*(path.parts for path in paths), strict=True)
    return [at for at, column in enumerate(columns) if len(set(column)) > 1]


def _stem(path: Path) -> str:
    return path.name.removesuffix(".gz").rpartition(".")[0]


def player_names(paths: list[Path], root: object = None) -> list[str]:
    """Name a player after each file: by its folder below `root`, its stem, or else its folder."""
    folder = Path(root).expanduser() if isinstance(root, str | os.PathLike) else None
    if folder and all(folder in path.parent.parents for path in paths):
        return [path.parent.relative_to(folder).as_posix() for path in paths]
    whole = [Path(os.path.abspath(path)) for path in paths]
    for names in (list(map(_stem, whole)), [path.parent.name for path in whole]):
        if len(set(names)) == len(names):
            return names
    if varying := _varying(whole):
        return ["/".join(path.parts[at] for at in varying) for path in whole]
    shared = os.path.commonpath([path.parent for path in whole])
    return [path.relative_to(shared).as_posix() for path in whole]
