"""Pairs of models with a known difference, and how often intervals hold it."""

import numpy as np
from scipy.special import stdtrit

from credrank.data.head_to_head import HeadToHead
from credrank.decisions.breakdown import Breakdown
from credrank.uncertainty.anytime import rules_out
from credrank.uncertainty.paired import paired_estimate

LEADS = np.array([1.0, 0.0, -1.0])  # fixed, the same, regressed


def from_board(scores, questions):
    """A random pair of models, and questions drawn with replacement from those that both have."""

    def draw(rng):
        pair = scores[rng.choice(len(scores), 2, replace=False)]
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        sample = pair[:, rng.integers(pair.shape[1], size=questions)]
        return *sample, None, np.mean(pair[0] - pair[1])

    return draw


def coverage(draw, samples, rng):
    """How often credrank's interval and the paired t interval hold, and their mean widths."""
    rows = []
    for _ in range(samples):
        first, second, clusters, truth = draw(rng)
        low, high = paired_estimate(first, second, np.ones(len(first)), clusters).interval(0.95)
        leads = first - second
        reach = stdtrit(len(leads) - 1, 0.975) * leads.std(ddof=1) / len(leads) ** 0.5
        held = abs(leads.mean() - truth) <= reach + 1e-12
        rows.append((low <= truth <= high, held, high - low, 2 * reach))
    return np.mean(rows, axis=0)


def joint_coverage(wholes, questions, rng):
    """Whether all intervals hold: by_category's, each one's own, and Bonferroni's paired t."""
    truths = np.array([np.mean(whole[0] - whole[1]) for whole in wholes])
    drawn = np.array([whole[:, rng.integers(whole.shape[1], size=questions)] for whole in wholes])
    ones, rows = np.ones(questions), np.arange(questions)
    parts = {str(place): HeadToHead(*each, ones, rows, None) for place, each in enumerate(drawn)}
    joint = Breakdown(parts, 0.95, False).table(0.01)[["low", "high"]].to_numpy().T
    alone = np.array([paired_estimate(*each, ones).interval(0.95) for each in drawn]).T
    leads = drawn[:, 0] - drawn[:, 1]
    errors = leads.std(axis=1, ddof=1) / questions**0.5
    reach = stdtrit(questions - 1, 1 - 0.025 / len(wholes)) * errors + 1e-12
    plain = leads.mean(axis=1) - reach, leads.mean(axis=1) + reach
    held = [((low <= truths) & (truths <= high)).all() for low, high in (joint, alone, plain)]
    return *held, np.ptp(joint, axis=0).mean() / np.ptp(alone, axis=0).mean()


def looks(gap, differing, most, runs, rng, every=10):
    """The counts of fixed, level and regressed questions at each look: (runs, looks, 3)."""
    chances = [(differing + gap) / 2, 1 - differing, (differing - gap) / 2]
    return rng.multinomial(every, chances, (runs, most // every)).cumsum(axis=1)


def clear_of_zero(counts, anytime):
    """Whether the interval is above zero, and whether it is below."""
    if anytime:
        return [rules_out(0.0, side * LEADS, counts, 0.95) for side in (1, -1)]
    distinct, places = np.unique(counts.reshape(-1, 3), axis=0, return_inverse=True)
    sides = (LEADS > 0) * 1.0, (LEADS < 0) * 1.0
    ends = np.array([paired_estimate(*sides, each).interval(0.95) for each in distinct])[places]
    return [
        (ends[:, 0] > 0).reshape(counts.shape[:-1]),
        (ends[:, 1] < 0).reshape(counts.shape[:-1]),
    ]
