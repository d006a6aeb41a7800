"""Where Elo, TrueSkill and Glicko agree with the posterior, and where they do not."""

from functools import partial
from typing import Any

import pandas as pd

from credrank import plots
from credrank._scale import Scale, measure
from credrank.comparison.result import Comparison, compared_design
from credrank.comparison.splits import choose_unit
from credrank.errors import InputError
from credrank.plots.order_plot import how_to_read
from credrank.plots.sources import like_for_like
from credrank.reporting.figures import figure
from credrank.results.fit import Fit

_MOST_DISAGREEMENTS = 100
_SHUFFLED_GAMES = 15_000_000
_GAMES_TO_SHUFFLE_AT_MOST = 20_000_000


def affordable_shuffles(compared: Comparison) -> int:
    """Choose from 5 to 20 shuffles by the number of games, or none where that would be slow."""
    games = max(int(ratings.games.sum()) // 2 for ratings in compared.ratings.values())
    # Where strengths change, the order is evidence, and no accident to be shuffled away.
    if compared_design(compared.fit).spec.dynamic or not 0 < games <= _GAMES_TO_SHUFFLE_AT_MOST:
        return 0
    return min(max(_SHUFFLED_GAMES // games, 5), 20)


def updaters(compared: Comparison, prob: float, shuffles: int, units: Scale) -> dict[str, Any]:
    """Gather a card for each updater, and the ranks outside the posterior's intervals."""
    measures = compared.agreement(prob)
    if shuffles:
        order = compared.order_sensitivity(shuffles=shuffles, prob=prob)
        measures = measures.assign(shuffled_tau=order["kendall_tau"])
    ranks = compared.summary(prob, scale=units.name, origin=units.origin)
    labels = {name: ratings.label for name, ratings in compared.ratings.items()}
    cards = []
    for name, label in labels.items():
        first = ranks.loc[ranks[f"{name}_rank"] == 1, "rank"]
        cards.append({"label": label, "first": list(first.items()), **measures.loc[name].to_dict()})
    return {
        "labels": labels,
        "fits": list(compared.fits),
        "by_fit": ranks.head(_MOST_DISAGREEMENTS).reset_index().to_dict("records"),
        "cards": cards,
        "measure": measure(ranks.attrs),
        "shuffles": shuffles,
        "order_caption": how_to_read(shuffles, prob),
        **_disagreements(compared, ranks, prob),
        "no_holdout": _why_no_holdout(compared),
        "lead": (lead := like_for_like(compared)),
        "notes": [note for note in compared.notes if note not in lead],
        "settings": {ratings.label: ratings.settings for ratings in compared.ratings.values()},
    }


def held_out(compared: Comparison, prob: float) -> dict[str, Any]:
    """Gather the scores on unseen games, best first, and the figure of their calibration."""
    scores = compared.holdout()
    methods = scores.index
    table = scores.assign(label=methods.map(scores.attrs["labels"]), own=methods == methods[0])
    return {
        "rows": table.sort_values("log_loss", kind="stable").reset_index().to_dict("records"),
        "verdict": scores.attrs["verdict"],
        "notes": scores.attrs["notes"],
        "figure": figure(partial(plots.calibration, compared, prob=prob), wide=False),
    }


def _disagreements(compared: Comparison, ranks: pd.DataFrame, prob: float) -> dict[str, Any]:
    """Give a row to each player that some updater misplaces, from the top of the board down."""
    found = compared.rank_disagreements(prob=prob)
    outside = set(zip(found.index, found["method"], strict=True))
    bounds = found.loc[~found.index.duplicated(), ["rank_low", "rank_high"]]
    players = ranks.join(bounds, how="inner").sort_values("rank")
    rows = players.head(_MOST_DISAGREEMENTS).reset_index().to_dict("records")
    return {"count": len(players), "disagreements": rows, "outside": outside}


def _why_no_holdout(compared: Comparison) -> str:
    if not isinstance(fit := compared.fit.root, Fit):
        return "That takes further fits, which credrank cannot make of your own model."
    try:
        choose_unit(fit.data, None, 5)
    except InputError as refusal:
        return str(refusal)
    return ""
