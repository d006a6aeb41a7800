"""How an input was read: which column plays which role, and on what scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from credrank.data.labels import ReadOnly, set_fields

NUMBERED_DAYS = "days"  # the date_format of numbered days or rounds


@dataclass(frozen=True)
class ScoreScale:
    """The ends of the scores or, with `better`, which of two scores on any scale wins.

    Attributes
    ----------
    stated
        Whether the user or the log said which way is better.
    """

    worst: float = 0
    best: float = 1
    better: str | None = None
    tolerance: float | None = None
    stated: bool = False


@dataclass(frozen=True)
class Schema:
    """What a reader settled. Data keeps it, so that a later table is read the same way.

    Attributes
    ----------
    columns
        The columns of each role, which is named as the option of `credrank.read` is. The score's
        are the names of the metric, in any layout that has one.
    missing
        How an attempt with no score counts, if the user said so.
    reduce
        What made one score of each question's trials, such as "pass@4".
    """

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    scale: ScoreScale = ScoreScale()
    missing: str | None = None
    date_format: str | None = None
    reduce: str | None = None

    def __post_init__(self) -> None:
        columns = {role: tuple(names) for role, names in self.columns.items() if names}
        set_fields(self, columns=ReadOnly(columns))

    def of(self, role: str) -> tuple[str, ...]:
        """Return the columns of a role, if it is played."""
        return self.columns.get(role, ())
