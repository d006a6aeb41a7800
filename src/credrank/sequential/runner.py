"""Playing data through updaters, with a progress bar for long work."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from credrank._progress import progress_bar
from credrank._types import Floats
from credrank.data import Data, from_responses
from credrank.errors import InputError, check_choice
from credrank.sequential.registry import UPDATERS
from credrank.sequential.stream import TIE_POLICIES, Games, Stream, open_stream
from credrank.sequential.updater import Updater

# An updater's name and its settings, which may include tie_handling.
Entry = tuple[str, Mapping[str, Any]]


def start(
    data: Data, entries: Sequence[Entry], *, seed: int = 0, shuffle: bool = False
) -> list[Updater]:
    """Check the settings and set up the updaters. Those with one tie policy share a stream."""
    streams: dict[str, Stream] = {}
    updaters = []
    for name, settings in entries:
        kind, options = UPDATERS[name], dict(settings)
        ties = options.pop("tie_handling", None)
        if ties is None:
            ties = kind.response_ties if from_responses(data) else "draw"
        check_choice("tie_handling", ties, TIE_POLICIES)
        if ties not in streams:
            streams[ties] = open_stream(data, ties, seed=seed, shuffle=shuffle)
        updaters.append(kind(streams[ties], **options))
    return updaters


def play(
    updaters: Sequence[Updater], *, progress: bool | None, batches: int = 1
) -> Iterator[tuple[Stream, int, Games]]:
    """Run the updaters, pausing after each batch with its stream and the events played."""
    streams = list(dict.fromkeys(updater.stream for updater in updaters))
    label = ", ".join(dict.fromkeys(updater.label for updater in updaters))
    with progress_bar(label, sum(stream.events for stream in streams), progress) as bar:
        for stream in streams:
            before = 0
            for events, games in stream.batches(batches):
                for updater in updaters:
                    if updater.stream is stream:
                        updater.update(games)
                bar.update(events - before)
                before = events
                yield stream, events, games
    for updater in updaters:
        if not np.isfinite(updater.read(updater.stream.events)[0]).all():
            raise InputError(f"{updater.label}'s ratings overflowed; use less extreme settings.")


def finish(updaters: Sequence[Updater], *, progress: bool | None) -> list[tuple[Floats, Floats]]:
    """Run the updaters to the end, and return the ratings and deviations of each."""
    for _ in play(updaters, progress=progress):
        pass
    return [updater.read(updater.stream.events) for updater in updaters]
