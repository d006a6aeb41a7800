"""Results laid out for a terminal."""

from collections.abc import Iterable, Mapping
from unicodedata import combining, east_asian_width

import pandas as pd

from credrank._display import counted, level, printable, with_denominators
from credrank.cli.screen import paragraphs
from credrank.comparison.result import Comparison
from credrank.results.access import subject, verdict, warning_lines
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking


def ranking(fit: Fit, table: pd.DataFrame, prob: float) -> str:
    """Lay out the leaderboard, the effects, the verdict and the sampler's health."""
    kind, origin = table.attrs["rank_intervals"], table.attrs["reference"]
    columns = _posterior_columns(table, prob) | {
        "ranks": [f"{row.rank_low}-{row.rank_high}" for row in table.itertuples()],
        "P(best)": table["p_best"].map("{:.3f}".format),
        "tier": table["tier"],
        "games": table["games"].map("{:,}".format),
    }
    if "accuracy" in table:
        columns["accuracy"] = table["accuracy"].map("{:.1%}".format).replace("nan%", "-")
        columns["questions"] = with_denominators(table)["questions"].map("{:,}".format)
    if "group" in table:
        columns["group"] = table["group"]
    parts = [fit.data.describe(), _grid(columns)]
    effects = fit.effects(prob=prob).drop(index="scale", errors="ignore")
    if len(effects):
        parts.append(_grid({"effect": effects.index} | _estimates(effects, prob, 3)))
    legend = f"Strengths are in log-odds from {origin}. Ranks are {kind} {level(prob)} intervals."
    parts.append(paragraphs([*verdict(fit, prob), legend, *fit.notes, _health(fit)]))
    return "\n\n".join(parts)


def comparison(result: Comparison, table: pd.DataFrame, prob: float) -> str:
    """Lay out every method's rating and rank, and how well they agree."""
    columns = _posterior_columns(table, prob)
    for name, ratings in result.ratings.items():
        cells = table[name].map("{:.2f}".format)
        if f"{name}_sd" in table:
            cells += table[f"{name}_sd"].map(" +/-{:.2f}".format)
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
    }
    fit = result.fit
    notes = paragraphs([*warning_lines(fit), *result.notes, *fit.notes, _health(fit)])
    return "\n\n".join([subject(fit), _grid(columns), _grid(measures), notes])


def _posterior_columns(table: pd.DataFrame, prob: float) -> dict[str, Iterable[object]]:
    return {"rank": table["rank"], "player": table.index} | _estimates(table, prob, 2)


def _estimates(table: pd.DataFrame, prob: float, digits: int) -> dict[str, Iterable[object]]:
    mean, low, high = (
        table[name].map(f"{{:z.{digits}f}}".format) for name in ("mean", "hdi_low", "hdi_high")
    )
    interval = low + " to " + high.str.rjust(high.str.len().max())
    return {"mean": mean, f"{level(prob)} HDI": interval}


def _health(fit: Ranking) -> str:
    checks = fit.diagnostics()
    return (
        f"Sampler: R-hat at most {checks['r_hat']:.3f}, bulk ESS at least "
        f"{checks['ess_bulk']:,.0f}, {counted(checks['divergences'], 'divergence')}; "
        f"seed {fit.seed}."
    )


def _grid(columns: Mapping[str, Iterable[object]]) -> str:
    padded = []
    for title, values in columns.items():
        cells = [title, *map(printable, values)]
        widest = max(map(_width, cells))
        gaps = [(cell, " " * (widest - _width(cell))) for cell in cells]
        is_text = title in ("player", "effect", "method")
        padded.append([cell + gap if is_text else gap + cell for cell, gap in gaps])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))
