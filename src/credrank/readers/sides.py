"""Reading a baseline and a candidate, from one input or from two."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._files import note_input
from credrank._options import Options, flag, given, refuse_others
from credrank.data import Data, Responses
from credrank.data.labels import GROUPINGS, find_player
from credrank.data.schema import Schema, ScoreScale
from credrank.errors import InputError
from credrank.readers.files import find_files
from credrank.readers.formats.table import frame_table
from credrank.readers.gaps import Gaps, settle_built, settle_gaps
from credrank.readers.harnesses import are_logs, log_rows
from credrank.readers.merge import merge_rows
from credrank.readers.rows import LABELS, METADATA, RESPONSES, Rows, number_sides
from credrank.readers.scales import suggests_failure
from credrank.readers.source import parse, read_with
from credrank.readers.tables.layouts import table_rows

ROLES = ("baseline", "candidate")


def read_sides(
    sources: Sequence[Any], picks: Sequence[object], keywords: Options
) -> tuple[Data, tuple[int, int]]:
    """Return the data and the places of the two sides. Other players' answers are dropped."""
    refuse_others(given(**keywords), keywords.keys() - {"players"}, "a diff")
    names: list[str] = []

    def parser(options: Options) -> Rows | Data:
        parsed: Rows | Data
        if len(sources) == 2:
            parsed, chosen = _from_two(sources, picks, options)
        else:
            parsed = _parsed(sources[0], options)
            chosen = _choose_both(_players(parsed), picks)
        names.extend(chosen.values())
        if isinstance(parsed, Rows) and parsed.kind == RESPONSES:
            return _only(parsed, chosen)
        return parsed

    data = read_with(parser, _as_built(sources, keywords), sources[0])
    if isinstance(data, Responses) and keywords.get("cluster") is None:
        data = _crossed_as_built(data, sources)
    if isinstance(data, Responses) and keywords.get("missing") == "wrong":
        # A run that crashed half way leaves no rows, where the other side has trials.
        due = np.minimum(data.trials[::-1], data.trials.max(axis=1, keepdims=True))
        data = settle_gaps(data, Gaps(unasked=(due - data.trials).clip(0)), "wrong")
    return data, (data.players.index(names[0]), data.players.index(names[1]))


def _crossed_as_built(data: Responses, sources: Sequence[Any]) -> Responses:
    """Restore a second clustering, which no option can give for each question."""
    for each in sources:
        if isinstance(each, Responses) and each.crossed_clusters is not None:
            labels = pd.Series(each.crossed_clusters, each.questions).reindex(data.questions)
            return replace(data, crossed_clusters=labels.to_numpy())
    return data


def _as_built(sources: Sequence[Any], keywords: Options) -> Options:
    """Read everything with the scale and the labels of the responses that are already built."""
    built = [each for each in sources if isinstance(each, Responses)]
    scales = {(each.better, each.tolerance) for each in built}
    if not scales:
        return keywords
    better, tolerance = scales.pop()
    own: dict[str, Any] = {"better": better, "tolerance": tolerance}
    if len({getattr(getattr(each, "schema", None), "reduce", None) for each in sources}) > 1:
        raise InputError(f"Read both sides with the same {flag('reduce')}, and then compare them.")
    if scales or any(keywords.get(name) not in (None, own[name]) for name in own):
        raise InputError(
            f"Data that is already built keeps its scale. Read both sides with the same "
            f"{flag('better')} and {flag('tolerance')}."
        )
    if len(built) == len(sources) and any(each.costs is not None for each in built):
        # Their gaps and zeros were accepted when they were read.
        own |= {"drop_missing": True, "keep": [name for each in built for name in each.players]}
    if len(sources) == 1 and built[0].prices and keywords.get("cost") is None:
        own["cost"] = built[0].prices
    for option, field in (GROUPINGS | {"weight": "weights"}).items():
        labelled = [each for each in built[::-1] if getattr(each, field) is not None]
        if labelled and keywords.get(option) is None:
            pairs = (zip(each.questions, getattr(each, field), strict=True) for each in labelled)
            own[option] = dict(chain(*pairs))
    return {**keywords, **own}


def _parsed(source: Any, options: Options) -> Rows | Data:
    if isinstance(source, Data):
        refuse_others(
            options,
            {"missing", "better", "tolerance", "keep", "drop_missing", *LABELS}
            if isinstance(source, Responses)
            else (),
            "data that is already built",
        )
        if not isinstance(source, Responses):
            return source
        if "missing" in options:  # only for its refusal: other players' questions must not count
            settle_built(source, options["missing"])
        return _as_rows(source)
    parsed = parse(source, options)
    return _as_rows(parsed) if isinstance(parsed, Responses) else parsed


def _from_two(
    sources: Sequence[Any], picks: Sequence[object], options: Options
) -> tuple[Rows, dict[str, str]]:
    """Read both, with each player's name after its side's, and choose one from each."""
    labels = _labels(sources)
    in_order = [each for each in sources if _is_scores(each) and not hasattr(each, "keys")]
    if len(in_order) == 2 and len(in_order[0]) != len(in_order[1]):
        raise InputError(
            f"The baseline has {len(in_order[0]):,} scores and the candidate {len(in_order[1]):,}. "
            "Give None for a missing one, or give each as a mapping from questions to scores."
        )
    prefixes = [f"{role}: " for role in ROLES]
    files = [find_files(each) if isinstance(each, str | os.PathLike) else {} for each in sources]
    if shared := {path.resolve() for path in files[0]} & {path.resolve() for path in files[1]}:
        raise InputError(
            f"{shared.pop().name} is on both sides. To compare two of its models give it once, "
            f"with {flag('baseline')} and {flag('candidate')}."
        )
    if all(files) and are_logs([*files[0], *files[1]], options):
        # Together, so that questions are paired by their content.
        sides = {path: prefix for own, prefix in zip(files, prefixes, strict=True) for path in own}
        rows = log_rows(list(sides), options, files[0] | files[1], sides)
        for path in sides:
            note_input(path)
    else:
        parts = [_side_rows(*each, options) for each in zip(sources, ROLES, strict=True)]
        rows = merge_rows(_alike(parts), labels)
    chosen, players = {}, _players(rows)
    for role, label, prefix, pick in zip(ROLES, labels, prefixes, picks, strict=True):
        own = [name.removeprefix(prefix) for name in players if name.startswith(prefix)]
        if pick is None and len(own) != 1:
            held = f"{listed(own)}. Choose one with {flag(role)}" if own else "no scores"
            raise InputError(f"{label} holds {held}.")
        name = own[0 if pick is None else find_player(own, pick)]
        chosen[prefix + name] = name
    if len(set(chosen.values())) == 1:
        chosen = {
            full: label if name in (Path(label).stem, label) else f"{name} ({label})"
            for (full, name), label in zip(chosen.items(), labels, strict=True)
        }
    return rows, chosen


def _labels(sources: Sequence[Any]) -> list[str]:
    """Name each input by the shortest end of its path that tells the two apart."""
    if all(isinstance(each, str | os.PathLike) for each in sources):
        paths = [Path(each).absolute().parts for each in sources]
        for depth in range(1, max(map(len, paths))):
            ends = ["/".join(parts[-depth:]) for parts in paths]
            if ends[0] != ends[1]:
                return ends
    return list(ROLES)


def _side_rows(source: Any, label: str, options: Options) -> Rows:
    if _is_scores(source):
        scores = pd.Series(source)
        name = scores.name if suggests_failure(str(scores.name)) else "score"
        options = {"score": name, **options}
        source = pd.DataFrame({"question": scores.index, name: scores.to_numpy()})
    if isinstance(source, pd.DataFrame):
        rows: Rows | Data = table_rows(replace(frame_table(source), name=label), options)
    else:
        rows = _parsed(source, options)
    if not isinstance(rows, Rows) or rows.kind != RESPONSES:
        raise InputError(
            f"{label} holds games, in which both sides take part. Give it as the only input, with "
            f"{flag('baseline')} and {flag('candidate')}."
        )
    players = rows.values["player"].rename_categories(lambda name: f"{label}: {name}")
    return replace(rows, values=rows.values | {"player": players})


def _is_scores(source: Any) -> bool:
    """Tell one model's scores: by question, or in the questions' order."""
    if isinstance(source, list | tuple):
        return all(isinstance(each, Number | np.bool_ | None) or each is pd.NA for each in source)
    return isinstance(source, Mapping) or getattr(source, "ndim", 0) == 1


def _alike(parts: list[Rows]) -> list[Rows]:
    """Let one side's labels serve both, and drop the trial ids or costs that only one has."""
    keys = {key for part in parts for key in part.values}
    keys = {key for key in keys if key.startswith(METADATA)}
    lacking = {role for role in ("trial", "cost") if any(role not in p.values for p in parts)}
    return [
        replace(
            part,
            values={key: each for key, each in part.values.items() if key not in lacking}
            | {key: pd.Categorical([None] * len(part)) for key in keys - part.values.keys()},
        )
        for part in parts
    ]


def _players(parsed: Rows | Data) -> Sequence[str]:
    if not isinstance(parsed, Rows):
        return parsed.players
    if parsed.kind == RESPONSES:
        return list(parsed.values["player"].unique())
    return number_sides(parsed.values)[0]


def _choose_both(players: Sequence[str], picks: Sequence[object]) -> dict[str, str]:
    """Find both names. Of two players, naming one is enough."""
    named = [None if pick is None else players[find_player(players, pick)] for pick in picks]
    others = [name for name in players if name not in named]
    if None in named and (len(others) != 1 or named == [None, None]):
        more = " Give the candidate's results as a second input." * (len(players) == 1)
        raise InputError(
            f"Say which is the {flag('baseline')} and which the {flag('candidate')}. The players: "
            f"{listed(players)}.{more}"
        )
    if named[0] == named[1]:
        raise InputError(f"{named[0]!r} cannot be set against itself; name two players.")
    return {name or others[0]: name or others[0] for name in named}


def _only(rows: Rows, chosen: dict[str, str]) -> Rows:
    """Keep the answers of the chosen players, under their new names."""
    rows = rows.take(rows.values["player"].isin(list(chosen)))
    rows.values["player"] = rows.values["player"].rename_categories(chosen)
    return rows


def _as_rows(data: Responses) -> Rows:
    if data.scores is None:
        player, question = np.nonzero(data.trials)
        scores = {
            "score": data.successes[player, question],
            "out_of": data.trials[player, question] * 1.0,
        }
    else:
        player, question, trial = np.nonzero(~np.isnan(data.scores))
        scores = {"score": data.scores[player, question, trial]}
    if data.costs is not None:
        scores["cost"] = data.costs[player, question] * scores.get("out_of", 1)
    order = np.argsort(question, kind="stable")
    labels = {METADATA + name: each for name, each in data.metadata.items()}
    values = {
        "player": pd.Categorical.from_codes(player, pd.Index(data.players, dtype=object)),
        "question": pd.Categorical.from_codes(question, pd.Index(data.questions, dtype=object)),
        **scores,
        **{name: each[question] for name, each in labels.items()},
    }
    # Its scores are on their scale already, and its labels are passed by `_as_built`.
    scale = ScoreScale(
        better=data.better, tolerance=data.tolerance, stated=data.schema.scale.stated
    )
    columns = {role: data.schema.of(role) for role in ("score", "cost")}
    schema = Schema(columns, scale, data.schema.missing)
    values = {role: each[order] for role, each in values.items()}
    return Rows(RESPONSES, values, list(data.findings), schema)
