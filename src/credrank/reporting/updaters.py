"""Where Elo, TrueSkill and Glicko agree with the posterior, and where they do not."""

from typing import Any

from credrank._scale import Scale, measure
from credrank.comparison.result import Comparison
from credrank.plots.order_plot import how_to_read
from credrank.plots.sources import like_for_like

_MOST_DISAGREEMENTS = 100
_SHUFFLED_GAMES = 15_000_000
_GAMES_TO_SHUFFLE_AT_MOST = 20_000_000


def affordable_shuffles(compared: Comparison) -> int:
    """Choose from 5 to 20 shuffles by the number of games, or none where that would be slow."""
    games = max(int(ratings._games.sum()) // 2 for ratings in compared.ratings.values())
    if not 0 < games <= _GAMES_TO_SHUFFLE_AT_MOST:
        return 0
    return min(max(_SHUFFLED_GAMES // games, 5), 20)


def updaters(compared: Comparison, prob: float, shuffles: int, units: Scale) -> dict[str, Any]:
    """Gather a card for each updater, and the ratings outside the posterior's intervals.

    They are judged from the field's mean, since one player's error would shift every rating.
    """
    measures = compared.agreement(prob)
    if shuffles:
        order = compared.order_sensitivity(shuffles=shuffles, prob=prob)
        measures = measures.assign(shuffled_tau=order["kendall_tau"])
    ranks = compared.summary(prob, scale=units.name, origin=units.origin)
    cards = []
    for name, ratings in compared.ratings.items():
        first = ranks.loc[ranks[f"{name}_rank"] == 1, "rank"]
        cards.append(
            {"label": ratings.label, "first": list(first.items()), **measures.loc[name].to_dict()}
        )
    disagreements = compared.disagreements(prob)
    labels = {name: ratings.label for name, ratings in compared.ratings.items()}
    farthest = disagreements.head(_MOST_DISAGREEMENTS).reset_index()
    strengths = ["rating", "mean", "hdi_low", "hdi_high"]
    farthest[strengths] = units(farthest[strengths])
    return {
        "cards": cards,
        "measure": measure(ranks.attrs),
        "shuffles": shuffles,
        "order_caption": how_to_read(shuffles, prob),
        "count": len(disagreements),
        "disagreements": farthest.assign(method=farthest["method"].map(labels)).to_dict("records"),
        "lead": (lead := like_for_like(compared)),
        "notes": [note for note in compared.notes if note not in lead],
        "settings": {ratings.label: ratings.settings for ratings in compared.ratings.values()},
    }
