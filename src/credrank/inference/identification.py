"""Which differences and effects the games determine, and which rest on the prior alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.sparse.linalg import lsmr, splu

from credrank._types import Floats, Positions
from credrank.inference.factor import rough_factor
from credrank.model.likelihood import Likelihood

# Effects are scaled to a root mean square near 1, so less than this is rounding.
_ROUNDING = 1e-5
_EXACT: dict[str, Any] = {"atol": 1e-12, "btol": 1e-12, "maxiter": 5000}


@dataclass(frozen=True, eq=False)
class Identification:
    """What the games can and cannot tell."""

    groups: NDArray[np.int64]  # of players that they can compare; from 1, the largest first
    split: bool  # whether a game effect parts players that a chain of games joins
    unmeasured: NDArray[np.bool_]  # for each game effect


def identify(rows: Likelihood) -> Identification:
    """Join players by chains of games, and part them where an effect could stand in for a gap."""
    components = _by_size(connected_components(rows.links, directed=False)[1])
    unmeasured, shifts = _confounding(rows, components)
    labels = components.copy()
    for shift in shifts.T:
        order = np.lexsort((shift, labels))
        apart = (np.diff(labels[order]) != 0) | (np.diff(shift[order]) > _ROUNDING)
        labels[order] = np.r_[0, np.cumsum(apart)]
    groups = _by_size(np.unique(labels, return_inverse=True)[1])
    return Identification(groups, bool(groups.max() > components.max()), unmeasured)


def share_from_games(
    rows: Likelihood, weight: float, strengths: Floats, prior: sparse.csr_array, pair: Positions
) -> tuple[float, float]:
    """Return the share of a difference's precision that grows with the games, and its variance.

    It takes all of them as played at these strengths.
    """
    layout, shared = rows.layout, rows.layout.shared_places
    point = np.zeros(layout.size)
    point[layout.places[layout.strength.name]] = strengths
    difference = (np.array([1, -1]) @ layout.strength_map[pair])[shared]
    information = weight * rows.information(point)[shared][:, shared]
    precision = sparse.csr_array(information + prior[shared][:, shared])
    response = rough_factor(precision).solve(difference)
    variance, from_games = difference @ response, response @ (information @ response)
    return float(from_games / variance) * (from_games > _ROUNDING * variance), float(variance)


def _confounding(
    rows: Likelihood, components: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], Floats]:
    """Mark the game effects that the games cannot measure.

    Also return a column for each combination of them that changes no game's chances: the
    shifts of the players' strengths that it stands in for.
    """
    effects = rows.effects[:, rows.layout.game_places].toarray()
    if not effects.size:
        return np.zeros(effects.shape[1], bool), np.zeros((rows.players, 0))
    members = rows.slots.members
    gaps = members[rows.a] - members[rows.b]
    if members.nnz > len(rows.slots):  # teams
        stand_ins = np.column_stack([lsmr(gaps, each, **_EXACT)[0] for each in effects.T])
    else:
        stand_ins = _match_on_a_forest(rows, effects, components)
    unexplained = effects - gaps @ stand_ins
    sizes, directions = np.linalg.eigh(unexplained.T @ unexplained)
    unseen = directions[:, sizes < _ROUNDING**2 * max(sizes.max(), 1)]
    return np.linalg.norm(unseen, axis=1) > _ROUNDING, stand_ins @ unseen


def _match_on_a_forest(rows: Likelihood, effects: Floats, components: NDArray[np.int64]) -> Floats:
    """Find strengths whose gaps equal each effect's column along a spanning forest of the games.

    If any strengths match a column in every row, these do, and a forest solves in linear time.
    """
    a, b = (rows.slots.members.indices[side] for side in (rows.a, rows.b))
    _, once = np.unique(
        np.minimum(a, b).astype(np.int64) * rows.players + np.maximum(a, b), return_index=True
    )
    # An edge's weight is its row's number, from 1.
    graph = sparse.coo_array((once + 1.0, (a[once], b[once])), (rows.players,) * 2)
    edges = minimum_spanning_tree(graph).data.astype(np.intp) - 1
    _, roots = np.unique(components, return_index=True)
    identity = sparse.eye_array(rows.players, format="csr")
    equations = sparse.vstack([identity[a[edges]] - identity[b[edges]], identity[roots]])
    gaps = np.vstack([effects[edges], np.zeros((len(roots), effects.shape[1]))])
    return splu(sparse.csc_array(equations)).solve(gaps)


def _by_size(labels: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels] + 1
