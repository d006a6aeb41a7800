"""Tables other than rankings, laid out for a terminal."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from credrank._display import in_own_units, level, printable
from credrank._notes import warning_lines
from credrank.cli.screen import grid, paragraphs

if TYPE_CHECKING:
    from credrank.auditing.result import Audit

_SHOWN = 5


def judges(table: pd.DataFrame) -> str:
    """Lay out the judges."""
    columns: dict[str, Iterable[object]] = {
        "judge": table.index,
        "votes": table["votes"].map("{:,}".format),
    }
    for name in ("sharpness", "first_side"):
        if table[name].notna().any():
            ends = table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            columns[name.replace("_", " ")] = [
                "{:z.2f} ({:z.2f} to {:z.2f})".format(*e) for e in ends
            ]
    if table["ties"].notna().any():
        columns["ties"] = table["ties"].map("{:.0%}".format)
    columns[""] = np.where(table["careless"], "careless", "")
    return f"{grid(columns)}\n\n{paragraphs(table.attrs['notes'])}"


def scores(table: pd.DataFrame) -> str:
    """Lay out the scores."""
    written = _writer(table)
    columns = {"player": table.index, table.attrs["score"]: table["score"].map(written)}
    columns[f"{level(table.attrs['prob'])} interval"] = _ranges(table, "", written)
    columns["ranks"] = _ranges(table, "rank_", "{:.0f}".format, "-")
    if "rerun_low" in table:
        columns["on a rerun"] = _ranges(table, "rerun_", written)
    return _with_notes(columns | {"questions": table["questions"].map("{:,}".format)}, table)


def frontier(table: pd.DataFrame) -> str:
    """Lay out quality and cost."""
    columns: dict[str, Iterable[object]] = {"player": table.index}
    for name, written in (("score", _writer(table)), ("cost", in_own_units)):
        columns[name] = table[name].map(written)
        if (table[f"{name}_low"] < table[f"{name}_high"]).any():
            columns[f"{level(table.attrs['prob'])}, {name}"] = _ranges(table, f"{name}_", written)
    for name, title in (("p_frontier", "P(frontier)"), ("p_best", "P(best in budget)")):
        if name in table:
            columns[title] = table[name].map("{:.2f}".format)
    return _with_notes(columns, table)


def audit(found: "Audit") -> str:
    """Lay out the findings, and the head of each table."""
    parts = [f"Audit: {printable(found.fit.subject)}", paragraphs(found.describe())]
    flagged = found.players[found.players["flag"] != ""]
    tables = {
        "The most suspect questions": found.questions.head(_SHOWN),
        "Flagged players": flagged.head(2 * _SHOWN),
        "What would swap two neighbours": audit_table(found, "fragility"),
    }
    parts += [f"{title}:\n{plain(table)}" for title, table in tables.items() if len(table)]
    notes = [*warning_lines(found.fit.warnings), *found.notes, "--table prints a whole table."]
    return "\n\n".join([*parts, paragraphs(notes)])


def audit_table(found: "Audit", name: str) -> pd.DataFrame:
    """Return one table of an audit."""
    if name == "without-suspects":
        table = found.without_suspects.summary()[["mean", "hdi_low", "hdi_high", "rank"]]
        return table.assign(rank_with_all=found.fit.summary()["rank"])
    table = getattr(found, name).drop(columns="rows", errors="ignore")
    table.attrs = {"notes": list(found.notes), "warnings": found.fit.warnings}
    return table


def plain(table: pd.DataFrame) -> str:
    """Lay out any table."""
    flat = table.reset_index(drop=table.index.name is None)

    def cell(value: Any) -> str:
        return (
            "-" if pd.isna(value) else f"{value:z.2f}" if isinstance(value, float) else str(value)
        )

    return grid({str(name).replace("_", " "): list(map(cell, own)) for name, own in flat.items()})


def _writer(table: pd.DataFrame) -> Callable[[float], str]:
    if not table.attrs["shares"]:
        return in_own_units
    return lambda share: "-" if np.isnan(share) else f"{share:.1%}"


def _ranges(
    table: pd.DataFrame, prefix: str, written: Callable[[float], str], between: str = " to "
) -> list[str]:
    ends = table[[f"{prefix}low", f"{prefix}high"]].to_numpy()
    return ["-" if np.isnan(own).any() else between.join(map(written, own)) for own in ends]


def _with_notes(columns: Any, table: pd.DataFrame) -> str:
    about = table.attrs
    notes = filter(None, [*warning_lines(about["warnings"]), *about["notes"], about["scope"]])
    return f"{grid(columns)}\n\n{paragraphs(notes)}"
