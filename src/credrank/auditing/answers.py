"""The questions and the players whose answers deserve a look."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, gammaincc, logit, ndtri, stdtr

from credrank._types import Floats
from credrank.data import Responses
from credrank.data.labels import clusterings
from credrank.model.grouping import marks

LEVEL = 0.05
# A player is flagged if its slope is clearly under this share of the typical one, or if it and
# another differ clearly less than this share of what their levels lead one to expect.
_FLAT, _CLOSE = 2 / 3, 1 / 3
_FEWEST_PLAYERS, _NEIGHBOURS, _MANY_FRACTIONS = 4, 51, 10
_TELLING = 0.2  # the typical slope below which questions hardly differ


def as_shares(data: Responses) -> tuple[Floats, NDArray[np.bool_]]:
    """Return each cell's score from 0 to 1, with 0 for none, and mark the cells that have one."""
    present = data.trials > 0
    if not data.better:
        return data.successes / np.maximum(data.trials, 1), present
    won, lost = data.by_size(data.mean_scores[..., None]).records()
    return present * (1 + (won - lost) / np.maximum(present.sum(axis=0) - 1, 1)) / 2, present


def question_table(data: Responses, strengths: Floats) -> pd.DataFrame:
    """Tabulate the questions, first those that a strong player is least likely to get right."""
    scores, present = as_shares(data)
    count = np.maximum(present.sum(axis=0), 1)
    solved, level = scores.sum(axis=0) / count, strengths @ present / count
    spread = np.sqrt((strengths**2 @ present / count - level**2).clip(0))
    varied = np.sqrt((np.einsum("ij,ij->j", scores, scores) / count - solved**2).clip(0))
    telling = (spread > 1e-6) & (varied > 1e-6)
    # What one standard deviation of strength adds to the score.
    rise = (strengths @ scores / count - level * solved) / np.where(telling, spread, np.inf)
    correlation = (rise / np.where(telling, varied, np.nan)).clip(-1, 1)
    freedom = np.maximum(count - 2, 1)
    t = np.nan_to_num(correlation) * np.sqrt(freedom / (1 - np.nan_to_num(correlation) ** 2 + 1e-9))
    flags = {
        "": count < 2,
        "nobody": solved < 1e-9,
        "everybody": solved > 1 - 1e-9,
        "reversed": (stdtr(freedom, t) < LEVEL) & (count >= _FEWEST_PLAYERS),
    }
    table = pd.DataFrame(
        {
            "solved": np.nan if data.better else np.where(present.any(axis=0), solved, np.nan),
            "discrimination": correlation,
            "flag": np.select(list(flags.values()), list(flags), ""),
        },
        pd.Index(data.questions, name="question"),
    )
    # Faults come in runs, as a file's subjects do, so ties go by how hard the neighbours are.
    around = pd.Series(solved).rolling(_NEIGHBOURS, min_periods=1, center=True).mean()
    return table.iloc[np.lexsort((around, (solved + rise).round(9), count < 2))]


def player_table(data: Responses) -> pd.DataFrame:
    """Tabulate the players, the flagged first."""
    scores, present = as_shares(data)
    players, seen = len(scores), present.astype(np.float64)
    others = present.sum(axis=0) - seen
    ease = logit((scores.sum(axis=0) - scores + 0.5) / (others + 1)) * (data.better is None)
    slopes, errors, chances = _regressions(scores, seen * (others > 0), ease)
    residuals, shared = (scores - chances) * seen, seen @ seen.T
    judged = (errors < 0.9) & ((errors < 0.9).sum() >= _FEWEST_PLAYERS)
    typical = float(np.median(slopes[judged])) if judged.any() else np.nan
    judged &= typical > _TELLING
    repeats = _design_effect(data, residuals * (ease - ease.mean(axis=1, keepdims=True)))
    errors *= repeats**0.5
    # Half of the level goes to each kind of flag.
    flat = judged & (slopes - errors * ndtri(LEVEL / 2 / players) < _FLAT * typical)

    noise = residuals**2 @ seen.T
    apart = _squared_distances(scores, seen)
    expected = noise + noise.T + _squared_distances(chances * seen, seen)
    # In units of a typical disagreement, the squares add up much as a count does.
    unit = 2 * repeats * (residuals**4).sum() / max((residuals**2).sum(), 1e-12) or 1
    tail = gammaincc(apart / unit + 1, _CLOSE * expected / unit)
    bar, fractions = LEVEL / players / (players - 1), (scores % 1 > 0) @ seen.T
    same = (apart < 1e-9) & ((np.exp(-expected / unit) < bar) | (fractions >= _MANY_FRACTIONS))
    copies = ((tail < bar) | same) & ~np.eye(players, dtype=bool)
    enough = shared >= np.maximum((shared - np.diag(np.diag(shared))).max(1, keepdims=True) / 2, 1)
    distances = np.where(enough | copies, apart / np.maximum(shared, 1) - copies, np.inf)
    np.fill_diagonal(distances, np.inf)
    closest, met = distances.argmin(axis=1), np.isfinite(distances.min(axis=1))
    differ = ((np.abs(scores - scores[closest]) > 1e-9) & present & present[closest]).sum(axis=1)
    table = pd.DataFrame(
        {
            "misfit": np.where(judged, 1 - slopes / max(typical, _TELLING), np.nan),
            "closest": np.where(met, np.array(data.players, object)[closest], ""),
            "differ_on": pd.array(np.where(met, differ, np.nan), "Int64"),
            "flag": [
                ", ".join(["misfit"] * int(odd) + ["near copy"] * int(alike))
                for odd, alike in zip(flat, copies.any(axis=1), strict=True)
            ],
        },
        pd.Index(data.players, name="player"),
    )
    return table.iloc[np.lexsort((-table["misfit"], table["flag"] == ""))]


def _design_effect(data: Responses, pulls: Floats) -> float:
    """Return how much more sums over the questions vary than if they shared no clusters."""
    totals = [((pulls @ marks(each, each.max() + 1)) ** 2).sum() for each in clusterings(data)]
    return max(max(totals, default=0) / max((pulls**2).sum(), 1e-12), 1)


def _regressions(scores: Floats, seen: Floats, ease: Floats) -> tuple[Floats, Floats, Floats]:
    """Regress each player's scores on how easy the others found the questions.

    Return the slopes, their errors and the fitted chances. A slope's prior is Normal(1, 1).
    """
    found, prior = np.tile([0.0, 0.5], (len(scores), 1)), np.diag([0.1, 1])
    for _ in range(30):
        chances = expit(found[:, :1] + found[:, 1:] * ease)
        weights, left = seen * chances * (1 - chances), seen * (scores - chances)
        across = weights * ease
        sums = [weights.sum(1), across.sum(1), across.sum(1), np.einsum("ij,ij->i", across, ease)]
        covariance = np.linalg.inv(np.transpose(sums).reshape(-1, 2, 2) + prior)
        rise = np.c_[left.sum(1), np.einsum("ij,ij->i", left, ease)] - (found - [0, 1]) @ prior
        found += (step := np.einsum("ijk,ik->ij", covariance, rise).clip(-1, 1))
        if np.abs(step).max() < 1e-3:
            break
    return found[:, 1], np.sqrt(covariance[:, 1, 1]), chances


def _squared_distances(values: Floats, seen: Floats) -> Floats:
    """Sum each pair's squared differences, on the questions that both answered."""
    squares = values**2 @ seen.T
    return (squares + squares.T - 2 * values @ values.T).clip(0)
