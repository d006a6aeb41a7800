"""A diff's figures as text, for every place that shows them."""

from typing import Protocol

import pandas as pd

from credrank._display import chance, counted, in_own_units, level, listed, points
from credrank.data import Data, Responses, on_any_scale

_LONGEST_NAME = 60


class Compared(Protocol):
    """What the wording reads of a `Diff`."""

    data: Data
    prob: float
    anytime: bool

    @property
    def fixed(self) -> pd.DataFrame:
        """What the candidate gained."""

    @property
    def regressed(self) -> pd.DataFrame:
        """What it lost."""

    def summary(self) -> pd.Series:
        """Return the difference."""

    def by_category(self) -> pd.DataFrame:
        """Return that in each category."""


def figures(diff: Compared) -> dict[str, str]:
    """Write the summary for people."""
    row, answers = diff.summary(), isinstance(diff.data, Responses)
    score, kind = (
        "score" if answers and not on_any_scale(diff.data) else "win share",
        " anytime" * diff.anytime,
    )
    counts = ("Fixed", "Regressed", "Questions") if answers else ("Won", "Lost", "Games")
    shown = {
        f"Baseline's {score}": f"{row['baseline']:.1%}",
        f"Candidate's {score}": f"{row['candidate']:.1%}",
        "Difference, in points": points(row["difference"]),
        f"{level(diff.prob)}{kind} interval": f"{points(row['low'])} to {points(row['high'])}",
        "Chance of being better": chance(row["p_better"]),
    }
    numbers = row[["fixed", "regressed", "questions"]]
    shown |= {name: f"{count:,}" for name, count in zip(counts, numbers, strict=True)}
    return shown | cost_figures(diff)


def cost_figures(diff: Compared) -> dict[str, str]:
    """Write the costs, if there are any."""
    if "cost_difference" not in (row := diff.summary()):
        return {}
    low, high = (in_own_units(row[end]) for end in ("cost_low", "cost_high"))
    return {
        "Baseline's cost": in_own_units(row["baseline_cost"]),
        "Candidate's cost": in_own_units(row["candidate_cost"]),
        "Difference in cost": in_own_units(row["cost_difference"]),
    } | ({} if low == high else {f"Its {level(diff.prob)} interval": f"{low} to {high}"})


def changes(diff: Compared, most: int = 4) -> list[str]:
    """Name the first few questions that changed."""
    tables = {"Fixed": diff.fixed, "Regressed": diff.regressed}
    return [
        f"{title}: {listed([name[:_LONGEST_NAME] for name in table.index], most)}."
        for title, table in tables.items()
        if len(table) and table.index.name == "question"
    ]


def gains_and_losses(diff: Compared) -> list[str]:
    """Say in which categories the candidate is worse and better, the most first."""
    if diff.data.categories is None:
        return []
    table = diff.by_category().sort_values("difference", key=abs, ascending=False, kind="stable")
    verdicts = table["verdict"]
    found = {word: verdicts.index[verdicts == word] for word in ("worse", "better")}
    parts = [
        f"{word} in {listed([name[:_LONGEST_NAME] for name in names], 4)}"
        for word, names in found.items()
        if len(names)
    ]
    whole = counted(len(verdicts), "category", "categories")
    said = ", and ".join(parts) or "clearly better or worse in none"
    fallen = table["difference"][table["difference"] < 0].head(3)
    falls = ", ".join(f"{name[:_LONGEST_NAME]!r} ({points(gap)})" for name, gap in fallen.items())
    unclear = f" Its score fell most in {falls}, which may be luck."
    return [
        f"Of {whole}, the candidate is {said}." + unclear * bool(falls and not len(found["worse"]))
    ]


def chief_categories(diff: Compared, most: int) -> tuple[pd.DataFrame, list[str]]:
    """Return so many categories, the greatest gain first, and a sentence on any that are left."""
    table = diff.by_category()
    urgency = table["verdict"].map({"worse": 2, "better": 1}).fillna(0)
    ranked = table.assign(urgency=urgency).sort_values(["urgency", "questions"], ascending=False)
    shown = table[table.index.isin(ranked.index[:most])]
    shown = shown.sort_values("difference", ascending=False, kind="stable")
    rest = f"Of {len(table):,} categories, {most} are shown: the worse, the better and the largest."
    return shown, [rest] * (len(table) > most)


def category_figures(diff: Compared, most: int) -> tuple[pd.DataFrame, list[str]]:
    """Write the chief categories for people."""
    table, rest = chief_categories(diff, most)
    counts = f"{diff.data.unit}s".capitalize()
    ends = table["low"].map(points) + " to " + table["high"].map(points)
    columns = {
        "Baseline": table["baseline"].map("{:.1%}".format, na_action="ignore"),
        "Candidate": table["candidate"].map("{:.1%}".format, na_action="ignore"),
        "Difference": table["difference"].map(points, na_action="ignore"),
        f"Joint {level(diff.prob)} interval": ends.where(table["low"].notna()),
        counts: table["questions"].map("{:,}".format),
        "Verdict": table["verdict"],
    }
    texts = pd.DataFrame(columns, dtype=object).fillna("none")
    return texts.rename(index=lambda name: name[:_LONGEST_NAME]), rest
