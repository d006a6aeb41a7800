"""Final points of real and of simulated seasons, forecast from halfway."""

import numpy as np
import pandas as pd

import credrank as cr


def points_of(games):
    lead = np.sign(games.score_a - games.score_b)
    awards = {1: 3, 0: 1, -1: 0}
    earned = pd.concat([lead.map(awards).set_axis(games.a), (-lead).map(awards).set_axis(games.b)])
    return earned.groupby(level=0).sum()


def simulated(rng, *, shock=0.0, teams=20):
    """A double round robin. At halfway each strength moves by `shock`, which no fit can foresee."""
    a, b = np.nonzero(~np.eye(teams, dtype=bool))
    a, b = rng.permutation(np.c_[a, b]).T
    late = np.arange(len(a)) >= len(a) // 2
    strengths, moved = rng.normal(0, 0.6, teams), rng.normal(0, shock, teams)
    lead = strengths[a] - strengths[b] + late * (moved[a] - moved[b]) + 0.6
    goals = cr.simulate.draw_outcomes(lead, 0.7, rng) + 1
    return pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "score_a": goals, "score_b": 1})


def from_halfway(games, **options):
    """The share of final points inside their 90% intervals, their variance, and their error."""
    played, rest = games[: len(games) // 2], games[len(games) // 2 :]
    season = cr.fit(played, **options).simulate(rest[["a", "b"]], standing=points_of(played))
    table = season.summary(0.9)
    final = points_of(games)[table.index]
    errors = (final - table["points"]) ** 2
    return (
        final.between(table["low"], table["high"]).mean(),
        season.draws().var().mean(),
        errors.mean(),
    )
