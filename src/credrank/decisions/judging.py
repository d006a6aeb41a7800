"""From two sides' paired results to their figures, an interval and a verdict."""

from dataclasses import replace

import numpy as np

from credrank._types import Floats
from credrank.data import Data
from credrank.data.head_to_head import HeadToHead
from credrank.uncertainty.anytime import confidence_sequence
from credrank.uncertainty.means import Sample, mean_estimate
from credrank.uncertainty.paired import Estimate, averaged, paired_estimate

COUNTS = ["fixed", "regressed", "questions"]
COLUMNS = ["baseline", "candidate", "difference", "low", "high", "p_better", *COUNTS]
# With fewer questions, games or clusters than this, a fixed interval is rough.
FEW_UNITS = 30
_CLEAR_Z, _FEWEST_IN_A_SEAT = 3, 5


def units(pair: HeadToHead) -> int:
    """Count what is independent: the clusters, or else the questions or games."""
    return round(pair.times.sum()) if pair.clusters is None else len(np.unique(pair.clusters))


def mostly_first(pair: HeadToHead) -> int:
    """Return 1 if the first side had the first seat more than by chance, -1 if less, and else 0."""
    if pair.seats is None:
        return 0
    excess = pair.times @ pair.seats
    return int(np.sign(excess) * (abs(excess) > _CLEAR_Z * np.sqrt(pair.times @ pair.seats**2)))


def by_seat(pair: HeadToHead) -> tuple[list[HeadToHead], Floats]:
    """Where seats are uneven, split the games by seat, with shares that let both count equally."""
    if pair.seats is not None and mostly_first(pair):
        parts = [replace(pair.take(pair.seats == seat), seats=None) for seat in (1, -1, 0)]
        if all(len(part.rows) and units(part) >= _FEWEST_IN_A_SEAT for part in parts[:2]):
            neutral = parts[2].times.sum() / pair.times.sum() * (units(parts[2]) > 1)
            shares = np.array([(1 - neutral) / 2, (1 - neutral) / 2, neutral])
            return parts[: 2 + bool(neutral)], shares[shares > 0]
    return [pair], np.ones(1)


def estimate(pair: HeadToHead) -> Estimate:
    """Estimate the first side's lead."""
    parts, shares = by_seat(pair)
    found = [paired_estimate(p.first, p.second, p.times, p.clusters, p.crossed) for p in parts]
    alone = pair.clusters is None or units(pair) == sum(map(units, parts))
    return averaged(found, shares, independent=alone) if found[1:] else found[0]


def tally(pair: HeadToHead) -> dict[str, float]:
    """Return the mean scores and the counts, with the candidate as the first side."""
    wins, _, losses = pair.record
    parts, shares = by_seat(pair)
    means = [np.average([part.first, part.second], 1, part.times) for part in parts]
    candidate, baseline = map(float, shares @ means)
    return {
        "baseline": baseline,
        "candidate": candidate,
        "difference": candidate - baseline,
        "fixed": round(wins),
        "regressed": round(losses),
        "questions": round(pair.counts.sum()),
    }


def cost_difference(
    data: Data, sides: list[int], pair: HeadToHead, prob: float
) -> dict[str, float]:
    """Compare the costs on the shared questions. One number for each player has no error."""
    if data.costs is not None:
        costs = data.costs[sides][:, pair.rows]
        pair, costs = pair.take(known := np.isfinite(costs.sum(axis=0))), costs[:, known]
        if units(pair) < 2:
            return {}
        baseline, candidate = np.average(costs, 1, pair.times)
        sample = Sample(costs[1] - costs[0], pair.times, pair.clusters, pair.crossed)
        low, high = mean_estimate(sample).interval(prob, -np.inf, np.inf)
    elif data.prices is not None:
        baseline, candidate = (data.prices[data.players[side]] for side in sides)
        low = high = candidate - baseline
    else:
        return {}
    names = "baseline_cost", "candidate_cost", "cost_difference", "cost_low", "cost_high"
    return dict(
        zip(names, map(float, (baseline, candidate, candidate - baseline, low, high)), strict=True)
    )


def interval(pair: HeadToHead, prob: float, anytime: bool) -> tuple[float, float]:
    """Return the interval of the first side's lead."""
    if not anytime:
        return estimate(pair).interval(prob)
    parts, shares = by_seat(pair)
    low, high = shares @ [_at_any_time(part, 1 - (1 - prob) / len(parts)) for part in parts]
    return float(low), float(high)


def _at_any_time(pair: HeadToHead, prob: float) -> tuple[float, float]:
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
