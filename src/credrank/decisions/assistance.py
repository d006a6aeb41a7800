"""Other judges' votes as a control for the trusted ones' (prediction-powered inference)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._types import Positions
from credrank.data import Data
from credrank.data.head_to_head import head_to_head
from credrank.data.judging import CROWD
from credrank.data.vocabulary import is_prompt
from credrank.decisions.judging import FEW_UNITS
from credrank.uncertainty.paired import Estimate, paired_estimate


class Assisted(NamedTuple):
    """The estimate, and by what share more trusted votes would have narrowed it as much."""

    estimate: Estimate
    worth: float


def assisted(
    votes: Data, trusted: NDArray[np.bool_], sides: tuple[int, int], alone: Estimate
) -> Assisted | None:
    """Carry the others' lead on the prompts that only they judged over to the trusted judges.

    It counts as far as the two agree on the prompts that both judged (Angelopoulos and others).
    """
    if (labels := _prompts(votes)) is None:
        return None
    pair = head_to_head(votes, sides[1], sides[0])
    prompts, own, leads = labels[pair.rows], trusted[pair.rows], pair.first - pair.second
    sizes, sums = (np.bincount(prompts, each * ~own) for each in (pair.times, pair.times * leads))
    seen = np.bincount(prompts, pair.times * own) > 0
    unseen = (sizes > 0) & ~seen
    if min(np.count_nonzero(sizes * seen), unseen.sum()) < FEW_UNITS:
        return None
    # Only the prompts that the others judged can be set against their lead elsewhere.
    times, theirs = pair.times[own], (sums / sizes.clip(1e-300))[prompts[own]]
    covered, elsewhere = sizes[prompts[own]] > 0, (sums / sizes.clip(1e-300))[unseen]
    share = np.average(covered, weights=times)
    control = covered * (theirs - elsewhere.mean())
    spread = np.cov(leads[own], control, aweights=times)
    noise = share**2 * elsewhere.var(ddof=1) / len(elsewhere)
    slope = float(np.clip(spread[0, 1] / max(spread[1, 1] + seen.sum() * noise, 1e-300), 0, 1))
    clusters = np.unique(prompts[own], return_inverse=True)[1]
    judges = pd.factorize(pd.Categorical(votes.judges).codes[pair.rows][own])[0]
    crowd = judges if judges.max() + 1 >= CROWD else None
    adjusted = pair.first[own] - slope * control
    found = paired_estimate(adjusted, pair.second[own], times, clusters, crowd)
    error = float(np.sqrt(found.error**2 + slope**2 * noise))
    return Assisted(replace(found, error=error), (alone.error / error) ** 2 - 1) if slope else None


def _prompts(votes: Data) -> Positions | None:
    """Take the clusters that are not the judges, or else a column with a usual name."""
    judges = pd.Categorical(votes.judges).codes
    usual = [each.codes for name, each in votes.metadata.items() if is_prompt(name)]
    for labels in (votes.clusters, votes.crossed_clusters, *usual):
        whole = labels is not None and labels.min() >= 0
        if whole and pd.Series(judges).groupby(labels).nunique().max() > 1:
            return np.asarray(labels, np.intp)
    return None
