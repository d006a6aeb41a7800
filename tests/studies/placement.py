"""Placing a model from part of its answers, where the rest are known."""

import numpy as np
import pandas as pd

from credrank.decisions.estimation import estimate
from credrank.decisions.prediction import filled
from credrank.decisions.rounds import replay


def place(board, scores, budget, seed):
    """Return the accuracy and interval that the loop of `cr.plan` ends with, in one pass."""
    rounds = list(replay(board, scores, budget, seed))
    asked = np.concatenate([each.questions for each in rounds])
    answers = np.full(len(scores), np.nan)
    answers[asked] = scores[asked]
    return estimate(board, answers, rounds, 0.95)


def study(cases, budget, runs, seed=0):
    """Place each (board, scores) in turn, until there are about so many runs."""
    rng, rows = np.random.default_rng(seed), []
    for case, (board, scores) in enumerate(cases):
        truth, rivals, board = scores.mean(), np.nanmean(board, axis=1), filled(board)
        for _ in range(-(-runs // len(cases))):
            order, draw = rng.permutation(len(scores)), int(rng.integers(2**32))
            accuracy, low, high = place(board[:, order], scores[order], budget, draw)
            best, rank, worst = (1 + (rivals > each + 1e-9).sum() for each in (high, truth, low))
            rows.append(
                {
                    "case": case,
                    "error": accuracy - truth,
                    "width": high - low,
                    "held": low - 1e-9 <= truth <= high + 1e-9,
                    "rank_held": best <= rank <= worst,
                    "places": worst - best + 1,
                    "spread": scores.var(ddof=1),
                    "size": len(scores),
                }
            )
    return pd.DataFrame(rows)


def worth(runs, variance, *, finite=True):
    """How many random questions give this variance: s²/n, times 1 - n/N if none is repeated."""
    size, spread = runs["size"].iloc[0], runs["spread"].mean()
    return 1 / (variance / spread + 1 / size) if finite else spread * (1 - 1 / size) / variance


def from_older(data, chosen):
    """SWE-bench's agents, each with those of earlier dates as its board."""
    order = np.argsort(data.players)
    dates, scores = np.array([name[:8] for name in data.players])[order], data.mean_scores[order]
    return [(scores[dates < dates[each]], scores[each]) for each in range(len(dates))[chosen]]


def strangers(board, scores, rng):
    """Simulated models that are unlike any on the board, made from a real one's scores."""
    count, hardest_first = len(scores), np.argsort(board.mean(axis=0), kind="stable")
    rank = np.argsort(hardest_first) / count
    chance = rng.random(count)
    return {
        "Shuffled": rng.permutation(scores),
        "Inverted": 1 - scores,
        "Solves only the first half of the tasks": 1.0 * (np.arange(count) < count / 2),
        "Also solves 20% of the hardest fifth": np.where((rank < 0.2) & (chance < 0.2), 1, scores),
        "Fails 12% of the easiest third": np.where((rank > 2 / 3) & (chance < 0.12), 0, scores),
        "Solves the easier 60%, and 15% of the hardest fifth": 1.0
        * ((rank >= 0.4) | ((rank < 0.2) & (chance < 0.15))),
        "Right on 97%, at random": 1.0 * (chance < 0.97),
        "All right": np.ones(count),
        "All wrong": np.zeros(count),
    }
