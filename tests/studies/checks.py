"""Data on which to try the predictive check and `data_needed`."""

from dataclasses import replace
from functools import partial

import numpy as np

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
    "Dynamic, the model holds": partial(_mixed, Mix(1500, 8, FORM, years=1)),
    "Dynamic, 150 prompts, the model holds": partial(
        _mixed, Mix(1500, 8, FORM, prompts=150, years=1)
    ),
    "Dynamic, 52 races, the model holds": partial(
        _mixed, Mix(52, 10, FORM, result="places", years=1)
    ),
}
