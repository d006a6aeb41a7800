"""From two sides' paired results to their figures, an interval and a verdict."""

from dataclasses import replace

import numpy as np

from credrank.data.head_to_head import HeadToHead
from credrank.uncertainty.anytime import confidence_sequence
from credrank.uncertainty.paired import paired_estimate

COUNTS = ["fixed", "regressed", "questions"]
COLUMNS = ["baseline", "candidate", "difference", "low", "high", "p_better", *COUNTS]
# With fewer questions, games or clusters than this, a fixed interval is rough.
FEW_UNITS = 30


def weighted(pair: HeadToHead, anytime: bool) -> HeadToHead:
    """Weigh the entries as the interval does: a bet needs a bound on what one cluster can weigh."""
    if not anytime or pair.clusters is None:
        return pair
    sizes = np.bincount(pair.clusters, pair.times)
    return replace(pair, times=pair.times * sizes.mean() / sizes[pair.clusters])


def units(pair: HeadToHead) -> int:
    """Count what is independent: the clusters, or else the questions or games."""
    return round(pair.times.sum()) if pair.clusters is None else len(np.unique(pair.clusters))


def tally(pair: HeadToHead, weighed: HeadToHead) -> dict[str, float]:
    """Return the mean scores and the counts, with the candidate as the first side."""
    wins, _, losses = pair.record
    candidate, baseline = (
        float(np.average(side, weights=weighed.times)) for side in (pair.first, pair.second)
    )
    return {
        "baseline": baseline,
        "candidate": candidate,
        "difference": candidate - baseline,
        "fixed": round(wins),
        "regressed": round(losses),
        "questions": round(pair.times.sum()),
    }


def interval(pair: HeadToHead, prob: float, anytime: bool) -> tuple[float, float]:
    """Return the interval of the first side's lead."""
    if not anytime:
        return paired_estimate(pair.first, pair.second, pair.times, pair.clusters).interval(prob)
    leads, times = pair.first - pair.second, pair.times
    if pair.clusters is not None:
        leads = np.bincount(pair.clusters, times * leads) / np.bincount(pair.clusters, times)
        times = np.ones(len(leads))
    return confidence_sequence(leads, times, prob)


def verdict(low: float, high: float, margin: float) -> str:
    """Judge an interval."""
    if -margin <= low and high <= margin:
        return "equivalent"
    return "worse" if high < 0 else "better" if low > 0 else "undecided"
