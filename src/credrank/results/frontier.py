"""Which players no other beats in both quality and cost."""

from typing import Any, cast

import numpy as np
import pandas as pd

from credrank._display import in_own_units, listed
from credrank._options import flag
from credrank._types import Floats
from credrank.data import Data
from credrank.errors import InputError
from credrank.results.scores import Means, has_spread
from credrank.uncertainty.intervals import describe
from credrank.uncertainty.means import joint_draws, log_estimate

_COLUMNS = ["score", "score_low", "score_high", "cost", "cost_low", "cost_high"]


def has_costs(data: Data | None) -> bool:
    """Tell whether the data was read with ``cost=``."""
    return data is not None and (data.costs is not None or data.prices is not None)


def check_costs(data: Data | None) -> None:
    """Refuse data that was not."""
    if not has_costs(data):
        raise InputError(
            f"The data has no costs. Read it with {flag('cost')}: a column, or a number for each "
            "player."
        )


def frontier_table(
    data: Data | None,
    means: Means | None,
    strengths: pd.DataFrame,
    prob: float,
    budget: float | None,
    seed: int,
) -> pd.DataFrame:
    """Tabulate the players, the cheapest first. Strengths serve where scores cannot be compared."""
    check_costs(data := cast(Data, data))
    if means and (data.costs is not None or means.comparable.all()):
        table, quality, costs = _of_questions(means, prob, np.random.default_rng(seed))
        about: dict[str, Any] = {"score": means.name, "shares": not data.better}
        about["better"] = data.better or "higher"
    else:
        found, quality = describe(strengths.to_numpy(), prob), strengths.to_numpy()
        costs = np.tile(_prices(data, strengths.columns), (len(quality), 1))
        columns = [found["mean"], found["hdi_low"], found["hdi_high"], *[costs[0]] * 3]
        table = pd.DataFrame(np.transpose(columns), strengths.columns, _COLUMNS)
        about = {"score": "strength in log-odds", "shares": False, "better": "higher"}
    table["p_frontier"] = on_frontier(quality, costs).mean(axis=0)
    notes = [
        f"The score is the {about['score']}. A player is on the frontier if no other is both "
        "better and no dearer."
    ]
    if budget is not None:
        within = np.where(costs <= budget, quality, -np.inf)
        best = within.argmax(axis=1)[np.isfinite(within.max(axis=1))]
        table["p_best"] = np.bincount(best, minlength=len(table)) / len(costs)
        rest = " That is among the players in the table." * (len(table) < strengths.shape[1])
        notes.append(_choice(table, budget) + rest)
    warnings = []
    if len(left := strengths.columns.difference(table.index, sort=False)):
        warnings.append(f"Left out {listed(left)}, with other questions than most, or too few.")
    table.attrs = about | {"prob": prob, "notes": notes, "warnings": warnings, "budget": budget}
    table.attrs["cost"] = data.schema.of("cost")[0] if data.costs is not None else None
    return table.sort_values("cost", kind="stable")


def on_frontier(quality: Floats, costs: Floats) -> Floats:
    """Mark, in each row, those that are better than every other that costs no more."""
    order = np.lexsort((-quality, costs))
    ordered = np.take_along_axis(quality, order, axis=1)
    marks = np.empty(quality.shape, bool)
    np.put_along_axis(marks, order, ordered >= np.maximum.accumulate(ordered, axis=1), axis=1)
    return marks


def _of_questions(
    means: Means, prob: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, Floats, Floats]:
    """Draw scores and costs together, since they come from the same questions."""
    data, kept = means.data, {}
    for name, player in zip(
        means.index[means.comparable], means.places[means.comparable], strict=True
    ):
        own = [means.of_scores(player)]
        own += [] if data.costs is None else [means.sample(data.costs[player])]
        if all(map(has_spread, own)):
            kept[name] = [each for each in own if each]
    if len(kept) < 2:
        raise InputError(
            "A frontier needs two players that answered the same questions. Choose some with "
            f"among or at, or give {flag('cost')} one number for each player."
        )
    index, (of_scores, *of_costs) = (
        pd.Index(list(kept), name="player"),
        zip(*kept.values(), strict=True),
    )
    scores, pulls = means.estimated(of_scores, means.score_estimate)
    columns = [[each.mean, *each.interval(prob, *means.bounds)] for each in scores]
    if of_costs:
        logs, more = means.estimated(of_costs[0], log_estimate)
        quality, costs = np.hsplit(joint_draws(scores + logs, np.r_[pulls, more], rng), 2)
        costs = np.exp(costs)
        spent = np.exp([[each.mean, *each.interval(prob, -np.inf, np.inf)] for each in logs])
    else:
        quality, prices = joint_draws(scores, pulls, rng), _prices(data, index)
        costs, spent = np.tile(prices, (len(quality), 1)), np.tile(prices, (3, 1)).T
    return pd.DataFrame(np.c_[columns, spent], index, _COLUMNS), means.sign * quality, costs


def _prices(data: Data, players: pd.Index) -> Floats:
    return pd.Series(data.prices)[players].to_numpy()


def _choice(table: pd.DataFrame, budget: float) -> str:
    chances, limit = table["p_best"], f"{budget:g}"
    if chances.sum() < 0.5:
        return (
            f"Most likely no player is within the budget of {limit}; the cheapest costs "
            f"{in_own_units(table['cost'].min())}."
        )
    return f"Within the budget of {limit}, {chances.idxmax()!r} is the likeliest to be the best."
