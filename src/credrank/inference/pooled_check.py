"""Checks that pool the games by forecast chance and by player, for logs with few games a pair."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from credrank._types import Floats
from credrank.inference.residuals import Residuals
from credrank.model.grouping import marks

_BINS, _GAMES_IN_A_BIN = 8, 40


class PooledCheck(NamedTuple):
    """The two tables, and the chance that either fits as badly; NaN if neither can be checked."""

    chances: pd.DataFrame
    players: pd.DataFrame
    p_value: float


def check_pooled(residuals: Residuals, mode: Floats, draws: Floats, seed: int) -> PooledCheck:
    """Ask if favourites win as often as forecast, and if a player depends on whom it meets."""
    rows = residuals.rows
    (wins, losses), chance = rows.decisive, rows.decisive_chances(mode)
    games, favoured = wins + losses, np.maximum(chance, 1 - chance)
    count = int(np.clip(games.sum() // _GAMES_IN_A_BIN, 1, _BINS))
    inner = np.arange(1, count) / count
    edges = np.unique(np.quantile(favoured, inner, weights=games + 1e-9, method="inverted_cdf"))
    bins = marks(np.searchsorted(edges, favoured), len(edges) + 1).T.tocsr()
    bins = bins[bins @ games > 0]
    strengths, members = rows.slots.map @ mode, rows.slots.members
    # A player's residuals, each times the strength of the other side.
    against = members[rows.a].T * strengths[rows.b] - members[rows.b].T * strengths[rows.a]
    sums = sparse.vstack([bins * np.sign(chance - 0.5), against], "csr")
    observed, replicates = residuals.summed(sums, draws, seed)
    spread = np.sqrt(np.mean(replicates**2, axis=1))
    spread[spread < 1e-6] = np.nan  # the refit leaves nothing of it
    z, others, cut = observed / spread, replicates / spread[:, None], bins.shape[0]

    total = bins @ games
    chances = pd.DataFrame(
        {
            "games": total,
            "forecast": bins @ (games * favoured) / total,
            "observed": bins @ np.where(chance >= 0.5, wins, losses) / total,
            "sd": spread[:cut] / total,
            "z": z[:cut],
        }
    )
    players = pd.DataFrame(
        {"games": (members[rows.a] + members[rows.b]).T @ games, "z": z[cut:]},
        pd.Index(rows.layout.coords["player"], name="player"),
    ).dropna()
    largest = np.nan_to_num(np.abs(others[cut:])).max(axis=0)
    players["p_value"] = _tail(largest, players["z"].abs().to_numpy())
    found = [float(players["p_value"].min())] if len(players) else []
    if chances["z"].count():
        found.append(float(_tail(np.nansum(others[:cut] ** 2, axis=0), np.nansum(z[:cut] ** 2))))
    p_value = min(len(found) * min(found), 1) if found else np.nan
    return PooledCheck(chances, players.sort_values("z", key=abs, ascending=False), p_value)


def _tail(replicated: Floats, values: Floats) -> Floats:
    below = np.searchsorted(np.sort(replicated), values * (1 - 1e-5))
    return (len(replicated) - below + 1) / (len(replicated) + 1)
