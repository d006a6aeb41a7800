"""Ratings with names, notes and trajectories."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._display import listed
from credrank._types import Floats
from credrank.data import Data
from credrank.data.labels import ReadOnly
from credrank.errors import check_seed
from credrank.sequential.ratings import Ratings
from credrank.sequential.runner import play, start
from credrank.sequential.stream import Stream
from credrank.sequential.updater import Positions, Updater

CHECKPOINTS = 200

_RESPONSE_TIES = {
    "skip": "Ties, such as both right or both wrong, were skipped.",
    "draw": "Ties, such as both right or both wrong, counted as draws.",
    "correct_draw_only": "Both right counted as a draw, and both wrong was skipped.",
}
_MOST_KEPT = 2_000_000  # ratings on an updater's path


def rate(
    data: Data,
    settings: Mapping[str, Mapping[str, Any]],
    *,
    seed: int | None = 0,
    progress: bool | None = None,
) -> dict[str, Ratings]:
    """Run each named updater with its settings, in one pass for each tie policy."""
    updaters = start(data, list(settings.items()), seed=check_seed(seed))
    games = {updater.stream: np.zeros(len(data.players), np.int64) for updater in updaters}
    paths = {updater: {0: updater.read(0)[0]} for updater in updaters}
    kept = min(_MOST_KEPT // len(data.players), CHECKPOINTS)
    reached, played = dict.fromkeys(games, 0), dict.fromkeys(games, 0)
    for stream, events, batch in play(updaters, progress=progress, batches=CHECKPOINTS):
        _tally(games[stream], batch.a.ravel(), batch.b.ravel())
        played[stream] += len(batch.outcome)
        if (checkpoint := events * kept // stream.events) > reached[stream]:
            reached[stream] = checkpoint
            for updater in updaters:
                if updater.stream is stream:
                    paths[updater][played[stream]] = updater.read(events)[0]
    return {
        name: _ratings(name, updater, data, games[updater.stream], paths[updater])
        for name, updater in zip(settings, updaters, strict=True)
    }


def _ratings(
    name: str, updater: Updater, data: Data, games: NDArray[np.int64], path: dict[int, Floats]
) -> Ratings:
    stream = updater.stream
    rating, sd = updater.read(stream.events)
    used = {key: getattr(updater, key) for key in updater.setting_names()}
    notes = [*data.notes, *stream.notes, _tie_note(stream)]
    if idle := [data.players[player] for player in np.flatnonzero(games == 0)]:
        notes.append(f"Without games, and so still at the initial rating: {listed(idle)}.")
    return Ratings(
        method=name,
        label=updater.label,
        players=data.players,
        settings=ReadOnly({**used, "tie_handling": stream.tie_handling}),
        notes=(*notes, *updater.notes()),
        seed=stream.seed,
        rating=rating,
        sd=sd,
        games=games,
        log_odds_per_point=updater.log_odds_per_point,
        description=data.describe(),
        path=path,
    )


def _tie_note(stream: Stream) -> str:
    if stream.from_responses:
        return _RESPONSE_TIES[stream.tie_handling]
    if stream.soft:
        return f"Any even votes were {'skipped' if stream.tie_handling == 'skip' else 'kept'}."
    return f"Any ties {'were skipped' if stream.tie_handling == 'skip' else 'counted as draws'}."


@kernel()
def _tally(games: NDArray[np.int64], a: Positions, b: Positions) -> None:
    for game in range(len(a)):
        if a[game] >= 0:
            games[np.uint32(a[game])] += 1
            games[np.uint32(b[game])] += 1
