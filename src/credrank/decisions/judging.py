"""From two sides' paired results to their figures, an interval and a verdict."""

import numpy as np

from credrank.data.head_to_head import HeadToHead
from credrank.uncertainty.anytime import confidence_sequence
from credrank.uncertainty.paired import paired_estimate

COUNTS = ["fixed", "regressed", "questions"]
COLUMNS = ["baseline", "candidate", "difference", "low", "high", "p_better", *COUNTS]
# With fewer questions, games or clusters than this, a fixed interval is rough.
FEW_UNITS = 30


def units(pair: HeadToHead) -> int:
    """Count what is independent: the clusters, or else the questions or games."""
    return round(pair.times.sum()) if pair.clusters is None else len(np.unique(pair.clusters))


def tally(pair: HeadToHead) -> dict[str, float]:
    """Return the mean scores and the counts, with the candidate as the first side."""
    wins, _, losses = pair.record
    candidate, baseline = (
        float(np.average(side, weights=pair.times)) for side in (pair.first, pair.second)
    )
    return {
        "baseline": baseline,
        "candidate": candidate,
        "difference": candidate - baseline,
        "fixed": round(wins),
        "regressed": round(losses),
        "questions": round(pair.counts.sum()),
    }


def interval(pair: HeadToHead, prob: float, anytime: bool) -> tuple[float, float]:
    """Return the interval of the first side's lead."""
    if not anytime:
        return paired_estimate(pair.first, pair.second, pair.times, pair.clusters).interval(prob)
    leads, times = pair.first - pair.second, pair.times
    if pair.clusters is None:
        return confidence_sequence(leads, times, prob)
    sizes = np.bincount(pair.clusters, times).astype(np.float64)
    means = np.bincount(pair.clusters, times * leads) / sizes
    return confidence_sequence(means, np.ones(len(means)), prob, sizes)


def verdict(low: float, high: float, margin: float) -> str:
    """Judge an interval."""
    if -margin <= low and high <= margin:
        return "equivalent"
    return "worse" if high < 0 else "better" if low > 0 else "undecided"
