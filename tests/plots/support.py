"""Small fits that the tests of the plots and of the report share."""

from functools import cache

import numpy as np
import pandas as pd

import credrank as cr

ODD_NAMES = ["</script><b>x", "$a_b$ 50%", "Côte d'Ivoire", "=1+1"]


def matches(*records, **keywords):
    """A log from records of (a, b, wins of a, wins of b), in that order."""
    games = [game for a, b, wins, losses in records for game in [(a, b)] * wins + [(b, a)] * losses]
    frame = pd.DataFrame(games, columns=["winner", "loser"])
    return cr.Matches.from_frame(frame, winner="winner", loser="loser", **keywords)


@cache
def ladder():
    """Two close leaders, and two players who are clearly apart, under awkward names."""
    strengths = dict(zip(ODD_NAMES, [1.5, 1.45, 0, -2], strict=True))
    return cr.fit(cr.simulate.matches(strengths, games=1200, seed=0))


@cache
def with_missing_cells():
    scores = [
        [1, 1, 1, 0, 1, 0],
        [1, 0, 1, 0, 0, 0],
        [1, 0, 0, 0, 0, 0],
        [1, 1, 0, 1, *[np.nan] * 2],
    ]
    return cr.fit(cr.Responses.from_array(scores, players=["ash", "birch", "cedar", "dogwood"]))


@cache
def two_groups():
    return cr.fit(matches(("ash", "birch", 70, 30), ("cedar", "dogwood", 50, 50)))


@cache
def unconverged():
    return cr.fit(matches(("ash", "birch", 7, 3)), draws=20, tune=5)


@cache
def streaks(first, last):
    """One player wins ten games, and then the other does."""
    return cr.compare(matches((first, last, 10, 10), players=["ash", "birch"]))


SUBJECTS = ["$a_b$ <i>law", "math, pure", "art"]


@cache
def subjects():
    """Simulated: birch excels at the first subject alone, and ash never sat the last."""
    abilities = {"ash": [1.5] * 3, "birch": [3.5, 0, 0], "cedar": [0] * 3, "dogwood": [-1.5] * 3}
    codes, rng = np.repeat([0, 1, 2], [300, 400, 100]), np.random.default_rng(0)
    logits = np.array(list(abilities.values()))[:, codes]
    scores = (rng.logistic(size=logits.shape) < logits).astype(float)
    scores[0, codes == 2] = np.nan
    category = np.array(SUBJECTS)[codes]
    data = cr.Responses.from_array(scores, players=list(abilities), category=category)
    return cr.fit(data, chains=2, draws=300, tune=200)


@cache
def swebench(shared):
    return cr.fit(shared / "swebench-verified.jsonl", progress=False)
