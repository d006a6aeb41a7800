"""Data on which to try the predictive check and `data_needed`."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import credrank as cr
from tests.studies.mixed_worlds import FORM, Mix

MOST_GROWTH = 400  # a plan larger than this many times the first data set is not simulated


def separated_after_plan(kind, repeats, chance=0.8):
    """Collect the data that `data_needed` asks for, and see whether the pair then separates."""
    outcomes, skipped = [], 0
    for repeat in range(repeats):
        rng = np.random.default_rng([3, repeat])
        strengths, size = rng.normal(0, 1, 4), 100
        fit = cr.fit(_collect(kind, strengths, size, repeat), prior_sd=1, seed=repeat)
        more = fit.data_needed(0, 1, chance=chance)
        if more > MOST_GROWTH * size:
            skipped += 1
        elif more:
            extra = _collect(kind, strengths, more, repeat + repeats)
            later = cr.fit(_join(fit.data, extra), prior_sd=1, seed=repeat).contrast(0, 1)
            outcomes.append(later["hdi_low"] > 0 or later["hdi_high"] < 0)
    return np.array(outcomes), skipped


def _collect(kind, strengths, size, seed):
    if kind == "games":
        return cr.simulate.matches(strengths, games=size, seed=seed).win_table()
    return cr.simulate.responses(strengths, questions=size, seed=seed)


def _join(first, second):
    if isinstance(first, cr.WinTable):
        return first + second
    return cr.Responses.from_array(np.concatenate([first.scores, second.scores], axis=1))


def with_cycle(seed, games=3000):
    """Players 0, 1 and 2 are equal, yet each beats the next three times in four."""
    log = cr.simulate.matches([0, 0, 0, 1, -1, 0.5], games=games, seed=seed)
    inside = (log.a < 3) & (log.b < 3)
    chance = np.where((log.b - log.a) % 3 == 1, 0.75, 0.25)
    drawn = np.where(np.random.default_rng([4, seed]).random(games) < chance, 1, -1)
    return replace(log, outcome=np.where(inside, drawn, log.outcome))


def with_guesser(seed):
    """One model is right half the time, however hard the question."""
    scores = cr.simulate.responses(FIELD, questions=500, difficulty_sd=2, seed=seed).scores.copy()
    scores[6, :, 0] = np.random.default_rng([5, seed]).random(500) < 0.5
    return cr.Responses.from_array(scores)


def season(seed, spread=0.6, shape=lambda lead, a, b: lead):
    """Twenty teams meet twice each, and `shape` turns a lead into the log-odds of winning."""
    rng = np.random.default_rng([6, seed])
    strengths, (a, b) = rng.normal(0, spread, 20), np.nonzero(1 - np.eye(20))
    won = rng.random(len(a)) < expit(shape(strengths[a] - strengths[b], a, b))
    return cr.read(pd.DataFrame({"a": a, "b": b, "winner": np.where(won, "a", "b")}))


def sparse_log(seed, shape=lambda lead, a, b: lead):
    """Two hundred players have 80 games each, against anyone."""
    rng = np.random.default_rng([7, seed])
    strengths, a = rng.normal(0, 1.5, 200), rng.integers(200, size=8000)
    b = (a + rng.integers(1, 200, len(a))) % 200
    won = rng.random(len(a)) < expit(shape(strengths[a] - strengths[b], a, b))
    return cr.read(pd.DataFrame({"a": a, "b": b, "winner": np.where(won, "a", "b")}))


def by_lot(lead, a, b):
    """Player 0's games are coin tosses, whoever it meets."""
    return np.where((a == 0) | (b == 0), 0, lead)


def with_upsets(lead, a, b):
    """Three games in ten are coin tosses, and the rest follow the lead closely."""
    return logit(0.15 + 0.7 * expit(3 * lead))


def _mixed(mix, seed):
    return mix.draw(np.random.default_rng(seed))[0]


FIELD = np.linspace(-1.5, 1.5, 12)
CHECKED = {
    "Matches, the model holds": lambda seed: cr.simulate.matches(FIELD, games=3000, seed=seed),
    "Responses, 30 x 100 x 1, the model holds": lambda seed: cr.simulate.responses(
        np.linspace(-1.5, 1.5, 30), seed=seed
    ),
    "Responses, 12 x 100 x 8, the model holds": lambda seed: cr.simulate.responses(
        FIELD, trials=8, seed=seed
    ),
    "Responses, 12 x 500 x 1, one model guesses": with_guesser,
    "Matches with a cycle of three": with_cycle,
    "A season of 380 games, the model holds": season,
    "A season of 380 games, all equal": partial(season, spread=0),
    "200 players, 80 games each, the model holds": sparse_log,
    "200 players, 80 games each, one plays by lot": partial(sparse_log, shape=by_lot),
    "200 players, 80 games each, 30% by lot": partial(sparse_log, shape=with_upsets),
    "Dynamic, the model holds": partial(_mixed, Mix(1500, 8, FORM, years=1)),
    "Dynamic, 150 prompts, the model holds": partial(
        _mixed, Mix(1500, 8, FORM, prompts=150, years=1)
    ),
    "Dynamic, 52 races, the model holds": partial(
        _mixed, Mix(52, 10, FORM, result="places", years=1)
    ),
}
