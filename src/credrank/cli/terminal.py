"""Results laid out for a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from credrank._display import counted, in_own_units, level, printable, with_denominators
from credrank._notes import warning_lines
from credrank._scale import measure, scale_of
from credrank.cli.screen import grid, paragraphs
from credrank.data import category_sizes
from credrank.model.terms.form import MEMORY, SPREAD
from credrank.reporting.effects import is_category_scale
from credrank.results.categories import FROM_THE_MEAN
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

if TYPE_CHECKING:
    from credrank.comparison.result import Comparison

_MOST_DISAGREEMENTS = 10


def ranking(fit: Ranking, table: pd.DataFrame, prob: float, references: list[object]) -> str:
    """Lay out the leaderboard, the effects, the verdict and the sampler's health."""
    kind, units = table.attrs["rank_intervals"], measure(table.attrs)
    parts = [_heading(fit), grid(_leaderboard(table, prob)), *_effects(fit, prob)]
    legend = f"Strengths are in {units}. Ranks are {kind} {level(prob)} intervals."
    legend = " ".join(
        [legend + _effects_unit(table, len(parts) > 2), *table.attrs.get("notes", [])]
    )
    finding = fit.verdict(prob, *references)
    parts.append(paragraphs([*finding, legend, *_notes(fit), _health(fit)]))
    return "\n\n".join(parts)


def by_category(fit: Fit, table: pd.DataFrame, prob: float, reference: object) -> str:
    """Lay out a leaderboard for each category."""
    parts, sizes = [_heading(fit)], category_sizes(fit.data)
    unit = fit.data.unit
    signed = f"{{:+z.{scale_of(table.attrs).digits}f}}".format
    for name, rows in table.set_index("player").groupby("category", sort=False):
        marks = rows["stands_out"] + rows["predicted"].map({True: " predicted", False: ""})
        own = {"deviation": rows["deviation"].map(signed), "": marks.str.strip()}
        lines = grid(_leaderboard(rows, prob) | own)
        parts.append(f"{printable(name)}: {counted(sizes[name], unit)}\n{lines}")
    legend = (
        f"Strengths are in {measure(table.attrs)}. Ranks are marginal {level(prob)} "
        "intervals. Each category is informed by the others. A deviation is the strength less the "
        f"player's overall one, marked better or worse by the {level(prob)} test of all at "
        "once. A player with no games in a category is marked predicted."
    )
    effects = _effects(fit, prob)
    legend += _effects_unit(table, bool(effects))
    legend += f" {FROM_THE_MEAN}" * (reference != "mean")
    notes = paragraphs([*warning_lines(fit.warnings), legend, *_notes(fit), _health(fit)])
    return "\n\n".join([*parts, *effects, notes])


def _heading(fit: Ranking) -> str:
    return "\n".join(
        filter(None, [printable(fit.subject), paragraphs(list(fit.context.selection))])
    )


def _notes(fit: Ranking) -> list[str]:
    """Leave out what the heading has said."""
    return [note for note in fit.notes if note not in list(fit.context.selection)]


def _leaderboard(table: pd.DataFrame, prob: float) -> dict[str, Iterable[object]]:
    columns = _posterior_columns(table, prob) | {
        "ranks": [f"{row.rank_low}-{row.rank_high}" for row in table.itertuples()],
        "P(best)": table["p_best"].map("{:.3f}".format),
        "tier": table["tier"],
    }
    if "games" in table:  # a category may have no data
        columns["games"] = table["games"].fillna(0).map("{:,.0f}".format)
    if "win_rate" in table:
        columns["win rate"] = [
            f"{row.win_rate:.1%} ({100 * row.win_rate_low:.1f}-{100 * row.win_rate_high:.1f})"
            for row in table.itertuples()
        ]
    if "accuracy" in table:
        columns["accuracy"] = table["accuracy"].map("{:.1%}".format).replace("nan%", "-")
    if "mean_rank" in table:
        columns["mean score"] = table["mean_score"].map(in_own_units)
        columns["mean rank"] = table["mean_rank"].map("{:.2f}".format).replace("nan", "-")
    if "questions" in (shown := with_denominators(table)):
        columns["questions"] = shown["questions"].map("{:,}".format)
    if predicted := table.attrs.get("predicted"):
        columns[""] = np.where(table.index.isin(predicted), "predicted", "")
    if "playing" in table:
        columns["playing"] = np.where(table["playing"], "yes", "no")
    if "group" in table:
        columns["group"] = table["group"]
    return columns


def _effects(ranking: Ranking, prob: float) -> list[str]:
    """Lay out the effects, if there are any but the priors' scales."""
    if not isinstance(fit := ranking.root, Fit):
        return []
    effects = fit.effects(prob=prob).drop(
        index=["scale", "circuit_scale", SPREAD, MEMORY], errors="ignore"
    )
    effects = effects[~is_category_scale(effects.index)]
    return [grid({"effect": effects.index} | _estimates(effects, prob, 3))] if len(effects) else []


def forecasts(table: pd.DataFrame) -> str:
    """Lay out the chances of each fixture."""
    columns = {
        name: table[name].astype(str) for name in table.filter(["date", "category", "a", "b"])
    }
    titles = {"p_a": "a wins", "p_tie": "tie", "p_b": "b wins"}
    columns |= {title: table[name].map("{:.1%}".format) for name, title in titles.items()}
    marks = [table["new_a"] & table["new_b"], table["new_a"], table["new_b"], table["prior_only"]]
    columns[""] = np.select(marks, ["both are new", "a is new", "b is new", "prior only"], "")
    cautions = [f"Warning: {warning}" for warning in table.attrs["warnings"]]
    return f"{grid(columns)}\n\n{paragraphs([*cautions, *table.attrs['notes']])}"


def season(table: pd.DataFrame) -> str:
    """Lay out the final table of a season."""
    rows, held = list(table.itertuples()), level(table.attrs["prob"])
    columns: dict[str, Iterable[object]] = {
        "player": table.index,
        "points": table["points"].map("{:.1f}".format),
        f"{held} interval": [f"{row.low:g} to {row.high:g}" for row in rows],
        "P(first)": table["p_first"].map("{:.3f}".format),
        f"{held} places": [f"{row.rank_low}-{row.rank_high}" for row in rows],
    }
    notes = [*warning_lines(table.attrs["warnings"]), *table.attrs["notes"]]
    return f"{grid(columns)}\n\n{paragraphs(notes)}"


def _effects_unit(table: pd.DataFrame, shown: bool) -> str:
    return " Effects are not converted to points." * (shown and scale_of(table.attrs).in_points)


def comparison(
    result: "Comparison", table: pd.DataFrame, prob: float, scores: pd.DataFrame | None
) -> str:
    """Lay out every method's rating and rank, how well they agree, and any held-out scores."""
    columns, layout = _posterior_columns(table, prob), f"{{:.{scale_of(table.attrs).digits}f}}"
    for name, ratings in result.ratings.items():
        cells = table[name].map(layout.format)
        if f"{name}_sd" in table:
            cells += table[f"{name}_sd"].map(f" +/-{layout}".format)
        width = len(str(len(result.fit.players))) + 2
        ranks = table[f"{name}_rank"].map("({:g})".format).str.rjust(width)
        columns[f"{ratings.label} (rank)"] = cells + " " + ranks
    agreement = result.agreement(prob=prob)
    measures = {
        "method": [result.ratings[name].label for name in agreement.index],
        "Kendall tau-b": agreement["kendall_tau"].map("{:.3f}".format),
        "Spearman": agreement["spearman"].map("{:.3f}".format),
        "slope": agreement["slope"].map("{:.2f}".format),
        "inside HDI": agreement["inside_hdi"].map("{:.0%}".format),
        "inside ranks": agreement["inside_ranks"].map("{:.0%}".format),
    }
    fit = result.fit
    legend = f"The table is in {measure(table.attrs)}."
    notes = paragraphs(
        [*warning_lines(fit.warnings), legend, *result.notes, *_notes(fit), _health(fit)]
    )
    parts = [_heading(fit), grid(columns), grid(measures), *_misplaced(result, prob), notes]
    return "\n\n".join(parts if scores is None else [*parts, *_held_out(scores)])


def _misplaced(result: "Comparison", prob: float) -> list[str]:
    """Lay out the farthest disagreements of rank."""
    found = result.rank_disagreements(prob=prob)
    where = f"outside the Bayesian fit's {level(prob)} intervals"
    if found.empty:
        return [f"No updater's ranks lie {where}."]
    shown = found.head(_MOST_DISAGREEMENTS)
    columns = {
        "player": shown.index,
        "method": [result.ratings[name].label for name in shown["method"]],
        "its rank": shown["method_rank"],
        "posterior": [f"{row.rank_low}-{row.rank_high}" for row in shown.itertuples()],
    }
    extent = f", the farthest {len(shown)} of {len(found):,}" * (len(shown) < len(found))
    return [f"Ranks {where}{extent}:\n{grid(columns)}"]


def _held_out(scores: pd.DataFrame) -> list[str]:
    """Lay out the log losses with their differences from the posterior's, and the verdict."""
    columns: dict[str, Iterable[object]] = {"method": scores.index.map(scores.attrs["labels"])}
    for name, title in (("log_loss", "log loss"), ("three_way_log_loss", "with ties")):
        if name in scores:
            gap, error = scores[f"{name}_diff"], scores[f"{name}_se"]
            gaps = gap.map(" ({:+.4f}".format) + error.map(" +/-{:.4f})".format)
            gaps["posterior"] = " " * gaps.str.len().max()
            columns[title] = scores[name].map("{:.4f}".format) + gaps
    columns["accuracy"] = scores["accuracy"].map("{:.1%}".format)
    return [grid(columns), paragraphs([scores.attrs["verdict"], *scores.attrs["notes"]])]


def _posterior_columns(table: pd.DataFrame, prob: float) -> dict[str, Iterable[object]]:
    return {"rank": table["rank"], "player": table.index} | _estimates(
        table, prob, scale_of(table.attrs).digits
    )


def _estimates(table: pd.DataFrame, prob: float, digits: int) -> dict[str, Iterable[object]]:
    mean, low, high = (
        table[name].map(f"{{:z.{digits}f}}".format) for name in ("mean", "hdi_low", "hdi_high")
    )
    interval = low + " to " + high.str.rjust(high.str.len().max())
    return {"mean": mean, f"{level(prob)} HDI": interval}


def _health(fit: Ranking) -> str:
    checks = fit.diagnostics()
    if "skew" in checks:
        return (
            f"Normal approximation: {checks['ess_bulk']:,.0f} independent draws, means "
            f"{checks['skew']:.2f} sd from the mode; seed {fit.seed}."
        )
    return (
        f"Sampler: R-hat at most {checks['r_hat']:.3f}, bulk ESS at least "
        f"{checks['ess_bulk']:,.0f}, {counted(checks['divergences'], 'divergence')}; "
        f"seed {fit.seed}."
    )
