"""Labels that stand for wins of several sizes."""

from collections.abc import Mapping
from contextlib import suppress

from credrank._options import flag
from credrank.data.labels import as_text
from credrank.data.limits import MAX_GRADES
from credrank.errors import InputError

_STRENGTHS = {">>": 2, ">": 1, "=": 0, "<": -1, "<<": -2}
# Arena-Hard's five verdicts, and the mirror images that its judges sometimes write.
ARENA_HARD = {f"a{sign}b": grade for sign, grade in _STRENGTHS.items()} | {
    f"b{sign}a": -grade for sign, grade in _STRENGTHS.items()
}


def label_key(label: object) -> str:
    """Reduce a label so that letter case and spaces do not matter, and '1.0' is 1."""
    text = "".join(as_text(label).casefold().split())
    with suppress(ValueError):
        return as_text(float(text.replace(",", ".")))
    return text.removeprefix("[[").removesuffix("]]")


def stated_grades(outcomes: object) -> dict[str, int]:
    """Read ``outcomes=``, which is a mapping or 'LABEL=GRADE,LABEL=GRADE', by `label_key`."""
    if isinstance(outcomes, str):
        pairs = [each.rpartition("=")[::2] for each in outcomes.split(",")]
    else:
        pairs = list(outcomes.items()) if isinstance(outcomes, Mapping) else []
    allowed = {str(grade): grade for grade in range(-MAX_GRADES, MAX_GRADES + 1)}
    if not pairs or any(not label_key(x) or label_key(y) not in allowed for x, y in pairs):
        raise InputError(
            f"{flag('outcomes')} gives each label a whole number from -{MAX_GRADES} to "
            f"{MAX_GRADES}: positive where side a won, and 0 for a tie. Write it as in "
            "{'better': 1, 'same': 0, 'worse': -1} or better=1,same=0,worse=-1."
        )
    grades: dict[str, int] = {}
    for label, text in pairs:
        grade = allowed[label_key(text)]
        if grades.setdefault(label_key(label), grade) != grade:
            raise InputError(f"{flag('outcomes')} gives {as_text(label)!r} two grades.")
    if not min(grades.values()) < 0 < max(grades.values()):
        raise InputError(
            f"{flag('outcomes')} lets only one side win. A grade is positive where side a won, "
            "negative where side b won, and 0 for a tie, so a scale of 1 to 5 becomes -2 to 2."
        )
    return grades


def evened(grades: Mapping[str, int]) -> dict[str, int]:
    """Give both sides the same grades: a size of win that only one can have would favour it."""
    ours, theirs = (sorted({g * sign for g in grades.values() if g * sign > 0}) for sign in (1, -1))
    if ours == theirs:
        return dict(grades)
    sizes = min(ours, theirs, key=len)
    sized = {
        sign * size: sign * sizes[min(place, len(sizes) - 1)]
        for sign, own in ((1, ours), (-1, theirs))
        for place, size in enumerate(own)
    }
    return {label: sized.get(grade, 0) for label, grade in grades.items()}
