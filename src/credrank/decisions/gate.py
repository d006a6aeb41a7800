"""Whether a candidate passes. CI reads only the exit status, so any doubt is an error."""

from credrank._notes import INCOMPLETE, warnings_among
from credrank._options import flag
from credrank.data import Responses
from credrank.decisions.difference import Diff
from credrank.errors import InputError
from credrank.readers.scales import direction_hint, means_success


def fails_gate(diff: Diff, fail_on: str) -> bool:
    """Apply 'worse' or 'unproven', to results that were read beyond doubt."""
    data, schema = diff.data, diff.data.schema
    settled = schema.missing in ("skip", "wrong")  # "failed" says nothing of absent rows
    for note in warnings_among(data.findings):
        if note.code != INCOMPLETE or not settled:
            raise InputError(f"The gate needs results that are beyond doubt. {note.text}")
    unknown = [name for name in schema.of("score") if not means_success(name)]
    if unknown and not schema.scale.stated:
        raise InputError(
            f"The gate needs to know which way {unknown[0]!r} is better.",
            direction_hint(schema.scale),
        )
    if isinstance(data, Responses) and not settled:
        baseline, candidate = data.trials[diff.sides]
        if lacking := (baseline - candidate).clip(0).sum():
            raise InputError(
                f"{diff.candidate!r} lacks {lacking:,} of the {baseline.sum():,} scores that "
                f"{diff.baseline!r} has, and the gate does not pass on the rest alone.",
                f"To count them as wrong give {flag('missing', 'wrong')}, and to compare only "
                f"what both have, {flag('missing', 'skip')}.",
            )
    if fail_on == "worse":
        return diff.verdict == "worse"
    return not diff.summary()["low"] >= -diff.margin  # an end that is NaN proves nothing
