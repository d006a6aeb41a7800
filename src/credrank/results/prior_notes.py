"""What the prior took from the data: the circuits of the schedule, and the outliers."""

from collections.abc import Iterator

import numpy as np

from credrank._display import counted, listed
from credrank._notes import Note, warning
from credrank.inference.run import Run

_ROUGH_GAP = 0.35  # a standard deviation, in log-odds
_SLOWEST = 3


def prior_notes(run: Run) -> Iterator[str]:
    """Say where the prior is not the same for every player."""
    layout = run.design.layout
    if run.design.circuits.size:
        yield (
            "Some groups of players seldom meet, so the prior lets those circuits differ in level, "
            "and the games between them decide by how much."
        )
    wide, names = layout.split(layout.wide_sds(run.approximation.scales)), []
    for term in layout.terms:
        labels = list(term.coords.values())
        for cell in np.argwhere(wide[term.name]):
            names.append(" in ".join([own[at] for own, at in zip(labels, cell, strict=True)][::-1]))
    if names:
        yield f"Far outside the field, and so given a wide prior of its own: {listed(names)}."


def rough_gaps(run: Run) -> Iterator[Note]:
    """Warn of the two ends of a circuit, if little is known of the gap between them."""
    rows, names = run.design.likelihood, np.array(run.design.data.players, object)
    draws, found = run.posterior["strength"].values.reshape(-1, len(names)), []
    for pattern in run.design.circuits.T[:_SLOWEST]:
        inside = np.abs(pattern) > 1e-6 * np.abs(pattern).max()
        high = pattern > np.quantile(pattern[inside], [0.05, 0.95]).mean()
        if (inside & high).any() and (inside & ~high).any():
            ends = np.array([inside & high, inside & ~high])
            gap = draws @ (ends[0] / ends[0].sum() - ends[1] / ends[1].sum())
            found.append((gap.std(), abs(gap.mean()), ends if gap.mean() > 0 else ends[::-1]))
    if not found or (roughest := max(found, key=lambda each: each[0]))[0] < _ROUGH_GAP:
        return
    sd, mean, ends = roughest
    sides = rows.slots.members @ ends.T > 0
    across = rows.games @ (sides[rows.a] & sides[rows.b, ::-1]).any(axis=1)
    order = np.argsort(-draws.mean(axis=0))
    upper, lower = (listed(names[order][end[order]], 2) for end in ends)
    unordered = " The games cannot support one order of the whole field." * bool(mean < 2 * sd)
    yield warning(
        "rough-gap",
        f"The gap between two circuits ({upper}; and {lower}) rests on {counted(across, 'game')}: "
        f"it is {mean:.1f} ± {sd:.1f} in log-odds. Ranks across them are far less sure than ranks "
        f"within each.{unordered}",
        names[min(ends, key=np.count_nonzero)],
    )
