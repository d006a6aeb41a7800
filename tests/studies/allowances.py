"""For each allowance of the correction, a world in which player 0 suffers without it."""

from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import pandas as pd

from tests.studies import worlds
from tests.studies.coverage import study


@dataclass(frozen=True)
class Allowance:
    function: str  # in credrank.inference
    neutral: float  # what it returns once it is removed
    description: str
    world: partial
    repeats: int = 150  # enough to show that coverage fails without it


ALLOWANCES = {
    "Student's t": Allowance(
        "correction._small_sample_factor",
        1.0,
        "Two level models, 2 x 5 x 256",
        partial(worlds.close_pair),
        repeats=1000,  # it falls only to 90%, which is then five standard errors short
    ),
    "Few clusters": Allowance(
        "correction._few_clusters",
        0.0,
        "A player in 4 of 80 clusters",
        partial(worlds.clustered_matches, 80, per_cluster=100, newcomer=4),
    ),
    "Unseen upset": Allowance(
        "correction._unseen_upset",
        0.0,
        "Two that differ on 3%, 9 to 1, in 32 identical trials",
        partial(worlds.rare_disagreement, 27, trials=32),
    ),
    "Pooling": Allowance(
        "correction._few_results",
        0.0,
        "A steady model that aces 12% of questions, 20 x 12 x 256",
        partial(worlds.steady_specialist),
    ),
    "The prior's pull": Allowance(
        "prior_pull._prior_pull",
        0.0,
        "The weakest of 40 widely spread models, 40 x 20 x 1",
        partial(worlds.long_tail),
    ),
    "Cap": Allowance(
        "correction._cap", 1e4, "40 pairs of games, 96% of them split", partial(worlds.split_pairs)
    ),
    "Unseen disagreement": Allowance(
        "correction._unseen_disagreement",
        1e-4,
        "40 pairs of games, 96% of them split",
        partial(worlds.split_pairs),
    ),
    "Floor": Allowance(
        "correction._floor",
        0.0,
        "Two that differ on 3%, 2 to 1, 2 x 100 x 1",
        partial(worlds.rare_disagreement, 20),
    ),
}


def with_and_without(allowance, repeats):
    """For each data set, whether player 0's interval holds its truth, and how wide it is."""

    def first_player():
        results = study(world, repeats, chains=2, draws=500, tune=200)
        return pd.DataFrame({"held": results.players.str[0], "width": results.widths.str[0]})

    world = allowance.world()
    kept = first_player()
    target = f"credrank.inference.{allowance.function}"
    with patch(target, return_value=allowance.neutral):
        return kept, first_player()
