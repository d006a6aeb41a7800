"""Simulated leagues whose strengths change, with the truth at every date."""

from dataclasses import dataclass

import numpy as np

import credrank as cr
from credrank.simulate import draw_outcomes

START, STEPS_A_YEAR = np.datetime64("2000-01-01", "us"), 52
STEP = np.timedelta64(7, "D")


@dataclass(frozen=True)
class League:
    matches: cr.Matches
    paths: np.ndarray  # (weeks, players)

    def truth(self, dates, players):
        """Strengths from the mean of the field on each date."""
        played = np.union1d(self.matches.a, self.matches.b)
        weeks = ((np.asarray(dates, "M8[us]") - START) // STEP).clip(0, len(self.paths) - 1)
        return self.paths[weeks, players] - self.paths[:, played].mean(axis=1)[weeks]


def fading(weeks, players, rng, spread=0.6, years=3):
    """The model's own process."""
    kept = np.exp(-1 / (years * STEPS_A_YEAR))
    form = rng.normal(0, spread, (weeks, players))
    for week in range(1, weeks):
        form[week] = kept * form[week - 1] + np.sqrt(1 - kept**2) * form[week]
    return form


def walk(weeks, players, rng):
    return rng.normal(0, 0.3 / np.sqrt(STEPS_A_YEAR), (weeks, players)).cumsum(axis=0)


def careers(weeks, players, rng):
    """A smooth rise and fall."""
    peaks = rng.uniform(0, weeks, players)
    return 1.5 * np.exp(-(((np.c_[:weeks] - peaks) / (3 * STEPS_A_YEAR)) ** 2))


def jumps(weeks, players, rng):
    """Sudden changes, about one in five years."""
    changed = rng.random((weeks, players)) < 1 / (5 * STEPS_A_YEAR)
    return (changed * rng.normal(0, 0.7, changed.shape)).cumsum(axis=0)


def steady(weeks, players, rng):
    return np.zeros((weeks, players))


def league(change, rng, *, players=20, games=3000, years=10, uneven=False):
    """Play games with ties and home advantage; if `uneven`, most careers are short and thin."""
    weeks = years * STEPS_A_YEAR
    paths = rng.normal(0, 0.8, players) + change(weeks, players, rng)
    week = np.sort(rng.integers(weeks, size=games))
    appetite = np.ones((weeks, players))
    if uneven:
        share = rng.lognormal(0, 1.8, players).clip(max=40)
        lengths = (STEPS_A_YEAR * (1 + 2 * np.sqrt(share))).clip(max=weeks)
        appetite = share * (np.abs(np.c_[:weeks] - rng.uniform(0, weeks, players)) < lengths / 2)
    sides = [
        rng.choice(players, 2, replace=False, p=appetite[at] / appetite[at].sum()) for at in week
    ]
    a, b = np.transpose(sides)
    matches = cr.Matches(
        players=[f"p{player}" for player in range(players)],
        a=a,
        b=b,
        outcome=draw_outcomes(
            paths[week, a] - paths[week, b] + 0.3 * (not uneven), 0.6 * (not uneven), rng
        ),
        dates=START + STEP * week,
    )
    return League(matches, paths)


def held(league, table):
    players = [league.matches.players.index(name) for name in table["player"]]
    truth = league.truth(table["date"], players)
    return (table["hdi_low"] <= truth) & (truth <= table["hdi_high"])
