"""The choice of a column for each role."""

from collections.abc import Collection, Sequence

from credrank._display import listed
from credrank._notes import READING, Note
from credrank._options import Options, flag
from credrank.data.labels import GROUPINGS
from credrank.data.schema import Schema
from credrank.data.vocabulary import USUAL, USUAL_PAIRS, is_usual_for, plain
from credrank.errors import InputError

ANY_LAYOUT = frozenset({"players", "ignore", "keep", "drop_missing", "weight", *GROUPINGS})
_JOINED = frozenset({"player", "question", *GROUPINGS})
_LIST_OPTIONS = _JOINED | {"a", "b", "winner", "loser", "covariates", "ignore"}
_COLUMN_OPTIONS = _LIST_OPTIONS.union(USUAL, *USUAL_PAIRS, ["weight", "cost"])


def named_columns(options: Options) -> list[str]:
    """Return the names of the columns that the options mention."""
    values = [value for role, value in options.items() if role in _COLUMN_OPTIONS]
    lists = [
        value if isinstance(value, list | tuple) else str(value).split(",") for value in values
    ]
    return [str(name) for names in lists for name in names]


class Roles:
    """The columns of one table: those that the options name, and the usual ones for the rest."""

    def __init__(self, columns: Sequence[str], options: Options) -> None:
        self.options = options
        self.columns = list(columns)
        self.chosen: dict[str, list[str]] = {}
        self._named = {
            role: self._resolve(role, value)
            for role, value in options.items()
            if role in _COLUMN_OPTIONS and not (role == "out_of" and _is_number(value))
        }
        self._taken = {name for names in self._named.values() for name in names}

    @property
    def free(self) -> list[str]:
        """The columns that have no role so far and are not ignored."""
        return [name for name in self.columns if name not in self._taken]

    @property
    def grouping(self) -> list[str]:
        """The columns that the options name for the clusters and the categories."""
        return [name for role in GROUPINGS for name in self.named(role)]

    def named(self, role: str) -> list[str]:
        """Return the columns that the options name for a role."""
        return self._named.get(role, [])

    def candidates(self, role: str) -> list[str]:
        """Return the columns that could play a role."""
        if role in self.options:
            return self.named(role)
        # A grouping or a covariate may be the date, the neutral flag or the question as well.
        doubling = role in ("date", "neutral", "question")
        for pool in (
            self.free,
            self.grouping + self.named("covariates") + self.named("date") if doubling else [],
        ):
            for group in USUAL.get(role, ()):
                if found := [name for name in pool if plain(name) in group.split()]:
                    return found
        return []

    def runners_up(self, role: str) -> list[str]:
        """Return the free columns that could have played a role which was recognised."""
        if role in self.options:
            return []
        return [name for name in self.free if is_usual_for(role, name)]

    def pair_candidates(self, first: str, second: str) -> list[tuple[str, str]]:
        """Return the pairs of columns that could play two roles that go together."""
        if first in self.options or second in self.options:
            if not self.named(first) or not self.named(second):
                raise InputError(f"Give {flag(first)} and {flag(second)} together.")
            return [(self._named[first][0], self._named[second][0])]
        free = [(plain(name), name) for name in self.free + self.grouping]
        for group in USUAL_PAIRS[first, second]:
            found = [
                (one, other)
                for left, right in (pair.split("/") for pair in group.split())
                for one in [name for key, name in free if key == left]
                for other in [name for key, name in free if key == right]
            ]
            if found:
                return found
        return []

    def find(self, role: str) -> list[str]:
        """Settle the columns of a role, if it has any. Only options can give it several."""
        found = self.candidates(role)
        if len(found) > 1 and role not in self.options:
            self._refuse_twins(found)
            joined = f", or join them with {flag(role, found)}" if role in _JOINED else ""
            raise InputError(
                f"The {role} column could be any of {listed(found)}. "
                f"Choose one, as in {flag(role, found[0])}{joined}."
            )
        return self.take(role, found)

    def find_groupings(self) -> None:
        """Settle the columns of the clusters, categories and weights, which only options give."""
        for role in (*GROUPINGS, "weight"):
            self.find(role)

    def require(self, role: str) -> list[str]:
        """Settle the columns of a role that must be played."""
        if found := self.find(role):
            return found
        raise InputError(f"Found no {role} column. Name it with {flag(role)}. {self.listing()}")

    def find_pair(self, first: str, second: str) -> bool:
        """Settle two roles that go together, and tell whether they are played."""
        found = self.pair_candidates(first, second)
        if len(found) > 1:
            self._refuse_twins([name for pair in found for name in pair])
            readings = " or ".join(f"{one!r} and {other!r}" for one, other in found)
            raise InputError(
                f"The columns {first} and {second} could be {readings}. Choose, as in "
                f"{flag(first, found[0][0])} and {flag(second, found[0][1])}."
            )
        for one, other in found:
            self.take(first, self.named(first) or [one])
            self.take(second, self.named(second) or [other])
        return bool(found)

    def listing(self) -> str:
        """List the columns, for an error."""
        return f"The columns: {listed(self.columns, 30)}."

    def schema(self, **more: Sequence[str]) -> Schema:
        """Record the columns that were chosen, and those that were ignored."""
        columns = {**self.chosen, "ignore": self.named("ignore"), **more}
        return Schema({role: tuple(names) for role, names in columns.items()})

    def ignoring(self, names: Sequence[str]) -> str:
        """Write `ignore=` with more columns."""
        return flag("ignore", [*self.named("ignore"), *names])

    def sentence(self, layout: str) -> Note:
        """Say which columns were used."""
        used = [
            f"{role}={names[0] if len(names) == 1 else names!r}"
            for role, names in self.chosen.items()
        ]
        return Note(READING, f"Read as {layout}: {', '.join(used)}.")

    def take(self, role: str, names: list[str]) -> list[str]:
        """Give these columns a role."""
        if names:
            self._refuse_twins(names)
            self.chosen[role] = names
            self._taken.update(names)
        return names

    def _refuse_twins(self, names: Sequence[str]) -> None:
        for name in names:
            if self.columns.count(name) > 1:
                raise InputError(f"Two columns are named {name!r}. Rename or remove one.")

    def _resolve(self, role: str, value: object) -> list[str]:
        if isinstance(value, str) and role in _LIST_OPTIONS and not self._matching(value):
            value = value.split(",")
        several = isinstance(value, Collection) and not isinstance(value, str)
        if several and role not in _LIST_OPTIONS:
            raise InputError(f"{flag(role)} takes the name of one column.")
        names = []
        for name in value if isinstance(value, Collection) and several else [value]:
            found = self._matching(str(name))
            if len(set(found)) != 1:
                raise InputError(
                    f"There is no column {str(name)!r} for {flag(role)}. {self.listing()}"
                )
            names.append(found[0])
        return names

    def _matching(self, name: str) -> list[str]:
        if name in self.columns:
            return [name]
        return [column for column in self.columns if column.casefold() == name.strip().casefold()]


def _is_number(value: object) -> bool:
    return not isinstance(value, str | Collection)
