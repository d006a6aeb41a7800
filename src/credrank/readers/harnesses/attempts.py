"""Counting each attempt once, and accounting for those that have no score."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from credrank._display import counted, joined, listed
from credrank._options import Options, flag
from credrank.readers.harnesses.runs import ERRORED, INVALID, Harness, Run, Sample, grouped
from credrank.readers.rows import Caution

# A gap between the players' shares of lost attempts can move their accuracies by as much.
_MATERIAL_GAP = 0.02


class Attempt(NamedTuple):
    """A sample with the score that was chosen, or NaN."""

    run: Run
    sample: Sample
    score: float

    @property
    def lost(self) -> bool:
        """Whether there is no score."""
        return math.isnan(self.score)


def once_each(attempts: list[Attempt], notes: list[str]) -> list[Attempt]:
    """Drop the copies of an attempt, and a failed one that was retried. The oldest come first."""
    kept: dict[Hashable, Attempt] = {}
    slots: dict[Hashable, Hashable] = {}
    rescored = set()
    for place, new in enumerate(attempts):
        owner, sample = (new.run.player, new.run.task), new.sample
        key = place if sample.attempt is None else (owner, sample.attempt)
        if sample.slot is not None and key not in kept:
            tried = kept.get(earlier := slots.get((owner, sample.slot)))
            if tried and (tried.lost or tried.sample.fault == ERRORED) and sample.content:
                del kept[earlier]
            elif tried and not sample.content:
                continue
            slots[owner, sample.slot] = key
        if old := kept.get(key):
            if new.lost:
                continue
            if not old.lost and old.score != new.score:
                rescored.add(key)
        kept[key] = new
    if copies := len(attempts) - len(kept):
        notes.append(f"Left out {counted(copies, 'sample')} that another log repeats or retries.")
    if files := sorted({kept[key].run.path.name for key in rescored if key in kept}):
        notes.append(
            Caution(
                f"The logs disagree on the score of {counted(len(rescored), 'attempt')}. Took the "
                f"scores in {listed(files, 2)}; to use others, give only the logs that hold them."
            )
        )
    return list(kept.values())


def lost_notes(attempts: list[Attempt], harness: Harness, options: Options) -> list[str]:
    """Count each player's lost attempts by cause, and warn where their shares are uneven."""
    notes: list[str] = []
    shares, causes = {}, {}
    for player, own in grouped(attempts, lambda each: each.run.player).items():
        faults = Counter(each.sample.fault for each in own if each.lost)
        shares[player] = faults.total() / len(own)
        causes[player] = ", ".join(f"{number:,} {fault}" for fault, number in faults.items())
        if faults:
            share = f"{faults.total():,} of {counted(len(own), 'sample')}"
            notes.append(f"{player!r} has no score for {share}: {causes[player]}.")
        if scored := sum(each.sample.fault == ERRORED and not each.lost for each in own):
            notes.append(f"Kept the score of {counted(scored, 'errored sample')} of {player!r}.")
    wrong = options.get("missing", harness.missing) == "wrong"
    if any(each.sample.fault == INVALID for each in attempts):
        rest = ", though a question that has no other counts as wrong" if wrong else ""
        notes.append(f"An invalidated sample is no attempt{rest}.")
    if not wrong:
        fate = (
            "They are left out, which flatters a player that fails on hard questions. To count "
            f"them as wrong, give {flag('missing', 'wrong')}."
        )
    else:
        fate = (
            f"Samples with no score count as wrong, as {harness.name} counts them. To leave them "
            f"out, give {flag('missing', 'skip')}."
        )
    worst = sorted(shares, key=lambda player: -shares[player])
    least = shares[worst[-1]]
    uneven = [player for player in worst if shares[player] - least >= _MATERIAL_GAP]
    if options.get("missing") == "wrong":
        return notes
    if uneven:
        whose = joined([f"{shares[p]:.0%} for {p!r} ({causes[p]})" for p in uneven], 3)
        opening = f"The share of samples with no score is {whose}, but {least:.0%} for"
        notes.append(Caution(f"{opening} {worst[-1]!r}. {fate}"))
    elif wrong and shares[worst[0]]:
        notes.append(fate)
    return notes
