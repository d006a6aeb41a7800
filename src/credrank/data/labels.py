"""Names, codes and read-only arrays, as every kind of data holds them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike, NDArray

from credrank._display import counted, listed
from credrank.data.limits import check_category_count, check_judge_count
from credrank.errors import InputError

# The options that group questions or matches, and the field that each fills.
GROUPINGS = {"cluster": "clusters", "category": "categories", "judge": "judges"}
_Value = TypeVar("_Value")
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""})


def as_text(value: object) -> str:
    """Write a cell as text, without stray spaces. A spreadsheet's 12.0 is '12'."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    text = str(value)
    if not text.isascii():
        text = normalize("NFC", text.translate(_INVISIBLE))
    return text.strip()


def as_names(names: Iterable[object] | None, count: int | None, kind: str) -> tuple[str, ...]:
    """Return distinct names, written as a table's cells are; without names, number them from 0."""
    if names is None:
        return tuple(map(str, range(count or 0)))
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"Give the {kind} names as a list, not as the one value {names!r}.")
    texts = tuple(map(as_text, names))
    if count is not None and len(texts) != count:
        raise InputError(f"There are {len(texts):,} {kind} names for {count:,} {kind}s.")
    if len(set(texts)) < len(texts):
        repeated = [name for name, times in Counter(texts).items() if times > 1]
        raise InputError(f"Duplicate {kind} names: {listed(repeated)}.")
    if any("\0" in name for name in texts):
        raise InputError(f"A {kind} name holds a NUL character; check the file's encoding.")
    return texts


def spelling(name: object, known: Container[str]) -> str:
    """Write a name as the data does: 10.0 is '10', unless a text file has it as '10.0'."""
    return str(name) if str(name) in known else as_text(name)


def find_player(players: Sequence[str], name: object) -> int:
    """Return a player's position, or suggest the names that are close."""
    return find_label(players, name, "player", "players")


def find_players(players: Sequence[str], names: Any) -> list[int]:
    """Return the positions of one player or several, each once."""
    several = np.iterable(names) and not isinstance(names, str)
    places = {name: place for place, name in enumerate(players)}

    def place_of(name: object) -> int:
        place = places.get(spelling(name, places))
        return find_player(players, name) if place is None else place

    return list(dict.fromkeys(map(place_of, names if several else [names])))


def find_label(labels: Sequence[str], name: object, kind: str, plural: str) -> int:
    """Do the same for any kind of name."""
    try:
        return labels.index(spelling(name, labels))
    except ValueError:
        close = get_close_matches(str(name), labels)
        hint = f"Did you mean {listed(close)}?" if close else f"The {plural}: {listed(labels)}."
        raise InputError(f"There is no {kind} {str(name)!r}. {hint}") from None


def positions_of(
    players: Sequence[str], among: Sequence[str], owner: str, kind: str = "player"
) -> NDArray[np.intp]:
    """Return where each player stands in another list of names, which must hold them all."""
    places = pd.Index(among).get_indexer(pd.Index(players))
    if absent := [name for name, place in zip(players, places, strict=True) if place < 0]:
        raise InputError(f"{owner} has no {kind} {listed(absent)}; it has {listed(among)}.")
    return places


def cluster_codes(labels: ArrayLike | None, count: int, unit: str) -> NDArray[np.int32] | None:
    """Give each cluster a number from 0, in order of first appearance."""
    if labels is None:
        return None
    _check_length(labels, count, unit, "cluster")
    codes, _ = pd.factorize(pd.Series(labels))
    _check_present(codes, unit, "cluster")
    return frozen(codes, np.int32)


def clusterings(data: Any) -> list[NDArray[np.int64]]:
    """List the data's clusters and then any that cross them."""
    return [each for each in (data.clusters, data.crossed_clusters) if each is not None]


def category_labels(
    labels: Any, count: int, unit: str, kind: str = "category"
) -> pd.Categorical | None:
    """Name each category or judge by text. A Categorical keeps its order, and its unused labels."""
    if labels is None:
        return None
    _check_length(labels, count, unit, kind)
    if isinstance(labels, pd.Categorical):
        codes, values = labels.codes, labels.categories
    else:
        codes, values = pd.factorize(pd.Series(labels))
    (check_category_count if kind == "category" else check_judge_count)(len(values))
    # A null has the code -1, and so takes the last of these.
    merged, names = pd.factorize(np.array([*(as_text(v) or None for v in values), None], object))
    codes = merged.astype(np.int32)[codes]
    _check_present(codes, unit, kind)
    index = pd.Index(as_names(names, None, kind), dtype=object)
    return _read_only(pd.Categorical.from_codes(codes, index))


def _check_length(labels: Any, count: int, unit: str, what: str) -> None:
    if np.shape(labels) != (count,):
        raise InputError(f"{what} needs one label for each {unit}: {count:,} in all.")


def _check_present(codes: NDArray[np.integer], unit: str, what: str) -> None:
    if (codes < 0).any():
        raise InputError(f"The {what} of {unit} {np.argmax(codes < 0) + 1:,} is missing.")


def _read_only(labels: pd.Categorical) -> pd.Categorical:
    return pd.Categorical.from_codes(frozen(labels.codes), dtype=labels.dtype)


def count_groups(data: Any) -> list[str]:
    """Count the clusters, the categories and the judges, for a description."""
    parts = [] if data.clusters is None else [counted(data.clusters.max(initial=-1) + 1, "cluster")]
    if data.crossed_clusters is not None:
        parts[0] += f" crossed with {data.crossed_clusters.max() + 1:,}"
    if data.categories is not None:
        parts.append(counted(len(data.categories.categories), "category", "categories"))
    if data.judges is not None:
        parts.append(counted(len(data.judges.categories), "judge"))
    return parts + ["weighted"] * (data.weights is not None)


def label_rows(data: Any, count: int, unit: str) -> None:
    """Check and store what every kind of data says of its questions, matches or rows."""
    metadata = {}
    for name, labels in data.metadata.items():
        _check_length(labels, count, unit, repr(name))
        metadata[str(name)] = _read_only(pd.Categorical(labels))
    set_fields(
        data,
        clusters=cluster_codes(data.clusters, count, unit),
        categories=category_labels(data.categories, count, unit),
        judges=category_labels(data.judges, count, unit, "judge"),
        metadata=ReadOnly(metadata),
        findings=tuple(dict.fromkeys(data.findings)),
    )


def as_dates(given: ArrayLike | None, count: int, unit: str) -> NDArray[np.datetime64] | None:
    """Check that every question or match has a date."""
    if given is None:
        return None
    if np.shape(given) != (count,):
        raise InputError(f"dates needs one value for each {unit}: {count:,} in all.")
    dates = frozen(given, "datetime64[us]")
    if (undated := np.isnat(dates)).any():
        raise InputError(f"The date of {unit} {undated.argmax() + 1:,} is missing.")
    return dates


def as_numbers(values: ArrayLike, what: str) -> NDArray[np.float64]:
    """Return a new float array; masked entries become NaN, and text is refused."""
    try:
        if np.asarray(values).dtype.kind in "biufO":
            return np.ma.array(values, dtype=np.float64, copy=True, order="C").filled(np.nan)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be a rectangular array of real numbers.")


def as_written(values: ArrayLike, what: str) -> NDArray[np.float64]:
    """Do the same, but take a float32 to the short decimal that it stands for.

    Widened as it is, 0.3 exceeds 0.2 by more than a tolerance of 0.1.
    """
    numbers = as_numbers(values, what)
    if np.asarray(values).dtype != np.float32:
        return numbers
    with np.errstate(all="ignore"):
        single, magnitude = numbers.astype(np.float32), np.floor(np.log10(np.abs(numbers)))
        for digits in (7, 6):
            scale = 10 ** (digits - 1 - magnitude).clip(0)
            short = np.round(single * scale) / scale
            numbers = np.where(short.astype(np.float32) == single, short, numbers)
    return numbers


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Return a read-only copy."""
    return sealed(np.array(values, dtype=dtype, order="C"))


def sealed(array: NDArray[Any]) -> NDArray[Any]:
    """Make an array that nobody else holds read-only."""
    array.flags.writeable = False
    return array


class ReadOnly(Mapping[str, _Value]):
    """A read-only copy of nested mappings that, unlike a mapping proxy, can be pickled."""

    def __init__(self, content: Mapping[str, _Value]) -> None:
        self._content: dict[str, Any] = {
            name: ReadOnly(value) if isinstance(value, Mapping) else value
            for name, value in content.items()
        }

    def __getitem__(self, name: str) -> _Value:
        return self._content[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)

    def __repr__(self) -> str:
        return repr(self._content)


def set_fields(instance: object, **fields: object) -> None:
    """Store validated fields on a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(instance, name, value)


def as_sides(
    players: Sequence[str], a: ArrayLike, b: ArrayLike
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Check two arrays of positions in `players` that face each other row by row."""
    first, second = np.asarray(a), np.asarray(b)
    if first.ndim != 1 or first.shape != second.shape:
        raise InputError("The two sides must be one-dimensional and of the same length.")
    for side in (first, second):
        if side.size and (
            side.dtype.kind not in "iu" or side.min() < 0 or side.max() >= len(players)
        ):
            raise InputError(f"Sides must be positions from 0 to {len(players) - 1} in players.")
    if (same := first == second).any():
        row = int(same.argmax())
        raise InputError(f"Row {row + 1:,}: {players[first[row]]!r} plays against itself.")
    return frozen(first, np.int32), frozen(second, np.int32)
