"""Logs that could have seats, change, grades and shared prompts, with and without them."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit, ndtr

import credrank as cr
from tests.studies.schedule_worlds import at_random, normal_field
from tests.studies.worlds import World


def season(players, games, *, seat=0.0, lopsided=0.5, trend=0.0, grades=False, prompts=0):
    """A dated log, whose truth is that of its last day.

    The weaker player is first in the share `lopsided` of the games. With `trend`, strengths move
    steadily, by changes with that standard deviation. Each of the `prompts` favours some players.
    """
    strengths, when = normal_field(players, 0.7), np.linspace(-1, 0, games)
    change = np.random.default_rng(0).permutation(normal_field(players, trend))

    def draw(rng):
        weaker, stronger = np.sort(at_random(rng, players, games), axis=0)
        a, b = np.where(rng.random(games) < lopsided, [weaker, stronger], [stronger, weaker])
        lead = strengths[a] - strengths[b] + when * (change[a] - change[b]) + seat
        luck, columns = rng.random(games), {}
        if prompts:  # through a copula, so that each game still follows the model
            columns["prompt"] = prompt = np.sort(rng.integers(prompts, size=games))
            knack = rng.normal(0, 0.5, (prompts, players))
            luck = ndtr(knack[prompt, a] - knack[prompt, b] + rng.normal(0, 0.5**0.5, games))
        felt = lead + logit(luck)
        sizes = np.searchsorted([0.3, 1.8], np.abs(felt)) if grades else 1
        verdicts = np.array(["B>>A", "B>A", "A=B", "A>B", "A>>B"])
        table = pd.DataFrame(
            {"a": a, "b": b, "verdict": verdicts[2 + np.sign(felt).astype(int) * sizes]}
        )
        dates = np.datetime64("2026-01-01") + (365 * when).astype(int)
        return cr.read(table.assign(date=dates, **columns), players=range(players))

    return World(strengths, draw)


CHOICES = {
    "Nothing, 4 players, 300 games": partial(season, 4, 300),
    "Nothing, 20 players, 1,000 games": partial(season, 20, 1000),
    "Nothing, 20 players, 1,000 graded games": partial(season, 20, 1000, grades=True),
    "100 prompts, 10 players, 1,500 games": partial(season, 10, 1500, prompts=100),
    "A seat worth 0.2": partial(season, 20, 1000, seat=0.2),
    "A seat worth 0.5": partial(season, 20, 1000, seat=0.5),
    "The weaker first in 90%, a seat worth 0": partial(season, 4, 1000, lopsided=0.9),
    "The weaker first in 90%, a seat worth 0.3": partial(season, 4, 1000, seat=0.3, lopsided=0.9),
    "The weaker first in 70%, a seat worth 0.2": partial(season, 4, 1000, seat=0.2, lopsided=0.7),
    "Trends of 0.3": partial(season, 20, 1000, trend=0.3),
    "Trends of 0.7": partial(season, 20, 1000, trend=0.7),
    "Trends of 1.5": partial(season, 20, 1000, trend=1.5),
}
