"""A diff as Markdown for a pull request, and as JSON for a program."""

import json
import re
from typing import Any

from credrank._display import printable
from credrank.decisions.difference import Diff
from credrank.decisions.wording import category_figures, figures, gains_and_losses
from credrank.reporting.tables import escape_markdown

JSON_VERSION = 1
# A comment has room for some 65,000 characters.
_MOST_LISTED, _LONGEST_NAME = 50, 120


def as_markdown(diff: Diff) -> str:
    """Write the verdict, the figures and the warnings, and fold the rest away."""
    shown = figures(diff)
    rows = [list(shown), ["---:"] * len(shown), list(shown.values())]
    parts = [
        " ".join([f"**{_prose(diff.describe())}**", *map(_prose, gains_and_losses(diff))]),
        _table(rows),
        *(f"> **Warning:** {_prose(warning[:1000])}" for warning in diff.warnings[:10]),
    ]
    if diff.data.categories is not None:
        texts, rest = category_figures(diff, _MOST_LISTED)
        head = [["Category", *texts.columns], [":---", *["---:"] * texts.shape[1]]]
        parts += [_table(head + [[_prose(name), *row] for name, *row in texts.itertuples()]), *rest]
    tables = {"Regressed": diff.regressed, "Fixed": diff.fixed, "One side only": diff.unpaired}
    for title, table in tables.items():
        if len(table) and table.index.name == "question":
            scores = table.head(_MOST_LISTED).map("{:.3g}".format).replace("nan", "none")
            lines = [
                f"- {_code(str(name))}: {row['baseline']} to {row['candidate']}"
                for name, row in scores.iterrows()
            ]
            lines += [f"- and {len(table) - _MOST_LISTED:,} more"] * (len(table) > _MOST_LISTED)
            summary = f"<details><summary>{title} ({len(table):,})</summary>"
            parts.append("\n".join([summary, "", *lines, "", "</details>"]))
    return "\n\n".join([*parts, _prose(" ".join(diff.notes))]) + "\n"


def as_json(diff: Diff) -> str:
    """Write one object, whose keys are only ever added to."""
    unpaired = diff.unpaired
    content = {
        "version": JSON_VERSION,
        "verdict": diff.verdict,
        "baseline_name": diff.baseline,
        "candidate_name": diff.candidate,
        **diff.summary().to_dict(),
        "margin": diff.margin,
        "prob": diff.prob,
        "anytime": diff.anytime,
        "detectable": diff.detectable,
        "trial_share": diff.trial_share,
        "fixed_questions": diff.fixed.index.tolist(),
        "regressed_questions": diff.regressed.index.tolist(),
        "only_baseline": unpaired["baseline"].dropna().index.tolist(),
        "only_candidate": unpaired["candidate"].dropna().index.tolist(),
        "categories": _category_records(diff),
        "warnings": diff.warnings,
        "notes": diff.notes,
    }
    return json.dumps(content, indent=2) + "\n"


def _category_records(diff: Diff) -> list[Any]:
    if diff.data.categories is None:
        return []
    table = diff.by_category().reset_index()
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _table(rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _prose(text: str) -> str:
    # An invisible space keeps a name from calling on a user or linking to a pull request.
    return re.sub("[@#]", "\\g<0>\u200b", escape_markdown(printable(text)))


def _code(name: str) -> str:
    text = printable(name[:_LONGEST_NAME])
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
