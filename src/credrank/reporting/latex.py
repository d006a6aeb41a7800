"""A table that is ready to print: headings for people, and each estimate beside its interval."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from credrank._display import chance, level, printable
from credrank._scale import scale_of

# More rows than fit a page would run off it in a tabular, and so would longer lines.
_PAGE_ROWS, _LINE, _GAP, _NARROWEST = 40, 80, 2, 14
_OPENING = re.compile(r"(?<![^\s(])'")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # or \\ would take them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)

# What a whole summary leaves out.
_WHOLE = "mean", "sd", "hdi_low", "hdi_high", "rank", "rank_low", "rank_high"
_DETAILS = "sd", "r_hat", "ess_bulk", "games"
_SHARES = {"accuracy", "win_rate", "solved", "inside_hdi", "inside_ranks", "rerun"}
_SHARES |= {"baseline", "candidate", "difference"}
_CHANCES = "p_best", "p_frontier", "p_better", "prob_better"
_WORDS = {"trueskill": "TrueSkill", "glicko2": "Glicko-2", "sd": "SD", "se": "SE"}
_HEADINGS = {"index": "", "p_best": "P(best)", "p_frontier": "P(frontier)", "r_hat": "R-hat"}
_HEADINGS |= {"ess_bulk": "ESS", "p_value": "p", "kendall_tau": "Kendall's tau"}
_HEADINGS |= dict.fromkeys(("p_better", "prob_better"), "P(better)")


def latex(table: pd.DataFrame, about: Mapping[Any, Any], note: str) -> str:
    """Write a frame without its index, and a note below it."""
    if all(name in table for name in _WHOLE):
        spare = [name for name in table if name in _DETAILS or name.endswith("_sd")]
        spare += ["questions"] * ("questions" in table and table["questions"].nunique() == 1)
        table = table[["rank", *table.columns.drop([*spare, "rank"])]]
    columns = list(_columns(table, about))
    widths = [max(map(len, [*_lines(heading), *cells])) for heading, cells, _ in columns]
    kinds = ["r" if numeric else "l" for _, _, numeric in columns]
    body = [[_escape(cell, numeric) for cell in cells] for _, cells, numeric in columns]
    if (excess := sum(widths) + _GAP * len(widths) - _LINE) > 0 and "l" in kinds[:-1]:
        at = max(range(len(kinds) - 1), key=lambda at: widths[at] * (kinds[at] == "l"))
        if widths[at] > _NARROWEST:
            kinds[at] = rf"p{{{max(widths[at] - excess, _NARROWEST) / _LINE:.2f}\linewidth}}"
            body[at] = [
                r"\raggedright " + re.sub(r"(\\_|/)", r"\1\\allowbreak{}", c) for c in body[at]
            ]
    head = " & ".join(
        _heading(heading, kind) for (heading, _, _), kind in zip(columns, kinds, strict=True)
    )
    long = len(table) > _PAGE_ROWS
    environment = "longtable" if long else "tabular"
    # One that is still too wide for its column shrinks, which a table of several pages cannot.
    shrunk = r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    lines = [
        rf"% Needs \usepackage{{booktabs,{'longtable' if long else 'graphicx'}}}",
        r"{\footnotesize\setlength{\tabcolsep}{4pt}" + shrunk * (not long),
        rf"\begin{{{environment}}}{{@{{}}{''.join(kinds)}@{{}}}}",
        r"\toprule",
        rf"{head} \\",
        r"\midrule" + r"\endhead" * long,
        *(" & ".join(row) + r" \\" for row in zip(*body, strict=True)),
        r"\bottomrule",
        rf"\end{{{environment}}}{'}' * (not long)}\par",
        *[rf"\smallskip\noindent {_OPENING.sub('`', _escape(note))}\par"] * bool(note),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _columns(
    table: pd.DataFrame, about: Mapping[Any, Any]
) -> Iterator[tuple[str, list[str], bool]]:
    """Yield each heading, its cells, and whether they are numbers."""
    names, mass = list(table.columns), f"{level(about['prob'])} " if "prob" in about else ""
    stems = [name.removesuffix("low") for name in names if name.endswith("low")]
    stems = [stem for stem in stems if f"{stem}high" in names and stem[-1:] in ("", "_")]
    owners = {stem: _owner(stem, names) for stem in stems}
    for name, values in table.items():
        stem = next((s for s in stems if name in (owners[s], f"{s}low", f"{s}high")), None)
        if stem is None:
            numeric = is_numeric_dtype(values) and not is_bool_dtype(values)
            yield _title(str(name), about), _cells(str(name), values, about), numeric
        elif name == (owners[stem] or f"{stem}low"):
            own = owners[stem] or stem.rstrip("_")
            ends = zip(
                *(_cells(own, table[stem + end], about, values) for end in ("low", "high")),
                strict=True,
            )
            if owners[stem]:
                pairs = zip(_cells(own, values, about), ends, strict=True)
                cells = [
                    f"{value} [{a}, {b}]".replace("%,", ",").replace("%]", "]") if a else value
                    for value, (a, b) in pairs
                ]
            else:
                ranks = "rank" in own or own in ("marginal", "simultaneous")
                cells = [
                    a if a == b else f"{a}\N{EN DASH}{b}" if ranks else f"[{a}, {b}]"
                    for a, b in ends
                ]
            title = "Ranks" if own == "rank" else _title(own or "interval", about)
            yield (
                f"{title} [{mass}{'HDI' if stem == 'hdi_' else 'interval'}]"
                if owners[stem]
                else title,
                cells,
                True,
            )


def _owner(stem: str, names: list[str]) -> str | None:
    """Find the estimate that an interval is of. A rank's stands by itself."""
    usual = {"hdi_": ["mean", "win_rate"], "": ["score", "difference", "points"], "rank_": []}
    return next((name for name in usual.get(stem, [stem[:-1]]) if name in names), None)


def _title(name: str, about: Mapping[Any, Any]) -> str:
    if name == "mean" and "reference" in about:
        return "Rating" if scale_of(about).in_points else "Strength"
    words = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return _HEADINGS.get(name, words[:1].upper() + words[1:])


def _cells(name: str, values: pd.Series, about: Mapping[Any, Any], like: Any = None) -> list[str]:
    if is_bool_dtype(values):
        return ["yes" if value else "no" for value in values]
    if not is_numeric_dtype(values):
        values = values.astype(str).where(values.notna()) if values.dtype.kind == "M" else values
        return ["" if pd.isna(value) is True else printable(value) for value in values]
    largest = (values if like is None else like).astype(float).abs().max()
    layout = ",.0f" if largest >= 100 else ".2g" if 0 < largest < 0.01 else ".3f"
    if name in _SHARES or (name == "score" and about.get("shares")):
        layout = ".1%"
    elif values.dtype.kind != "f" or "rank" in name.split("_")[:1]:
        layout = ",.0f"
    elif name in ("wins", "ties", "losses"):
        layout = ",.1f" if (values % 1).any() else ",.0f"
    elif name == "mean" and "reference" in about:
        layout = f".{scale_of(about).digits}f"
    chances = name in _CHANCES
    return [
        "" if pd.isna(v) else chance(v) if chances else format(float(v), "z" + layout)
        for v in values
    ]


def _lines(heading: str) -> list[str]:
    """Break a heading before its interval, or else before its last word."""
    return re.split(r" (?=\[)" if " [" in heading else r" (?=\S+$)", heading, maxsplit=1)


def _heading(text: str, kind: str) -> str:
    if len(lines := _lines(text)) == 1 or kind not in "lr":
        return _escape(text)
    first, second = map(_escape, lines)
    return rf"\shortstack[{kind}]{{{first}\strut\\{second}\strut}}"


def _escape(text: str, numeric: bool = False) -> str:
    text = printable(text).translate(_LATEX)
    if numeric:
        return re.sub("(?<!e)-", "$-$", text).replace("\N{EN DASH}", "--")
    return re.sub("-(?=-)", "-{}", text)  # two hyphens make a dash
