"""Counting each attempt once, and accounting for those that have no score."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from credrank._display import counted, listed
from credrank._notes import INCOMPLETE, Note, warning
from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.harnesses.runs import ABSENT, ERRORED, INVALID, Harness, Run, Sample, grouped
from credrank.readers.rows import FAILED, NOT_ASKED


class Attempt(NamedTuple):
    """A sample with the score that was chosen, or NaN."""

    run: Run
    sample: Sample
    score: float

    @property
    def lost(self) -> bool:
        """Whether there is no score."""
        return math.isnan(self.score)

    @property
    def value(self) -> float:
        """The score or, where the log knows it, the reason that there is none."""
        if self.lost and self.sample.fault == ABSENT:
            return NOT_ASKED
        return FAILED if self.lost and self.run.lost_is_wrong else self.score


def once_each(attempts: list[Attempt], notes: list[Note]) -> list[Attempt]:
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
                if "-scored" not in new.run.path.stem:
                    raise InputError(
                        f"{old.run.path.name} and {new.run.path.name} give one attempt at "
                        f"{sample.question} different scores. Give only the one to rank."
                    )
                rescored.add(key)
        kept[key] = new
    if copies := len(attempts) - len(kept):
        text = f"Left out {counted(copies, 'sample')} that another log repeats or retries."
        notes.append(Note("repeated", text))
    if files := sorted({kept[key].run.path.name for key in rescored if key in kept}):
        text = (
            f"Took the new scores of {counted(len(rescored), 'attempt')} from {listed(files, 2)}."
        )
        notes.append(Note("rescored", text))
    return list(kept.values())


def lost_notes(attempts: list[Attempt], harness: Harness, options: Options) -> Iterator[Note]:
    """Count each player's lost attempts by cause, and warn of a run that was cut short."""
    players = grouped(attempts, lambda each: each.run.player)
    absent = {
        p: sum(e.sample.fault == ABSENT for e in own) / len(own) for p, own in players.items()
    }
    for player, own in players.items():
        faults = Counter(each.sample.fault for each in own if each.lost)
        if faults:
            share = f"{faults.total():,} of {counted(len(own), 'sample')}"
            causes = ", ".join(f"{number:,} {fault}" for fault, number in faults.items())
            text = f"{player!r} has no score for {share}: {causes}."
            cut_short = absent[player] > min(absent.values()) and "missing" not in options
            yield warning(INCOMPLETE, text, [player]) if cut_short else Note("lost", text)
        if scored := sum(each.sample.fault == ERRORED and not each.lost for each in own):
            text = f"Kept the score of {counted(scored, 'errored sample')} of {player!r}."
            yield Note("errored", text)
        for run in dict.fromkeys(each.run for each in own if each.run.status != "success"):
            text = f"{run.path.name!r} did not finish (its status is {run.status!r})."
            said = ABSENT in faults or "missing" in options
            yield Note("unfinished", text) if said else warning(INCOMPLETE, text, [player])
    if any(each.sample.fault == INVALID for each in attempts):
        wrong = options.get("missing") == "wrong"
        rest = ", though a question that has no other counts as wrong" * wrong
        yield Note("invalidated", f"An invalidated sample is no attempt{rest}.")
    if "missing" not in options and any(each.value == FAILED for each in attempts):
        yield Note(
            "as-wrong",
            f"Samples with no score count as wrong, as {harness.name} counts them. To leave them "
            f"out, give {flag('missing', 'skip')}.",
        )
