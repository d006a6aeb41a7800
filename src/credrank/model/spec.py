"""What to fit, apart from any data or PyMC graph."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from pathlib import Path
from typing import Any, cast

import numpy as np

from credrank._display import listed
from credrank._options import flag
from credrank._types import Floats
from credrank.data import Data, Responses, count_ties, from_responses
from credrank.data.labels import ReadOnly, as_names, set_fields
from credrank.errors import InputError, check_choice, check_count, check_number
from credrank.model.families import FAMILIES
from credrank.model.games import CATEGORY, DATE, labels_of
from credrank.model.matchmaking import pairs_by_standing
from credrank.model.periods import as_period, settled_period
from credrank.model.priors import SCALE_PRIORS
from credrank.model.stated import Prior, as_priors
from credrank.model.terms import Term

PRIOR_SD_RANGE = (1e-3, 100.0)


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The model's and the sampler's settings; `credrank.fit` describes each."""

    prior_sd: float | None = None
    # These three shape the prior where its scale is learned.
    scale_prior: str = "auto"
    circuits: bool = True
    outliers: bool = True
    priors: Mapping[str, Prior] = field(default_factory=dict)  # by a term's name, or a scale's
    dependence: str = "auto"
    ties: str = "auto"
    order_effect: bool | None = None  # None leaves it to the data
    covariates: tuple[str, ...] = ()
    features: tuple[str, ...] = ()  # columns of the players' table; by default all
    terms: tuple[Term, ...] = ()  # the user's own
    # The column to read clusters from, True where the data must bring its own, or False for none.
    cluster: str | bool | None = None
    category: str | bool | None = None  # likewise
    judge: str | bool | None = None  # likewise; None leaves a usual column to the data
    trusted: tuple[str, ...] = ()  # the judges whose ranking is wanted
    dynamic: bool | None = None  # None leaves it to the data
    stopped_last: bool = True  # whether a dynamic fit ranks those who still play first
    period: str | None = None  # settled by the dates
    draws: int | None = None  # settled by the engine
    tune: int = 400
    chains: int = 4
    engine: str = "auto"

    def __post_init__(self) -> None:
        check_choice("dependence", self.dependence, ("auto", "independent"))
        check_choice("ties", self.ties, ("auto", *FAMILIES))
        check_choice("scale_prior", self.scale_prior, ("auto", *SCALE_PRIORS))
        for name in ("order_effect", "dynamic", "circuits", "outliers", "stopped_last"):
            if (value := getattr(self, name)) in (True, False):
                set_fields(self, **{name: bool(value)})
            elif value is not None or name not in ("order_effect", "dynamic"):
                raise InputError(f"{name} must be True or False, not {value!r}.")
        for name in ("cluster", "category", "judge"):
            value = getattr(self, name)
            if not isinstance(value, str | bool | None) or (name, value) == ("category", False):
                raise InputError(f"A spec's {name} must be one column's name, not {value!r}.")
        set_fields(
            self,
            period=None if self.period is None else as_period(self.period),
            covariates=_column_names(self.covariates, "covariate"),
            features=_column_names(self.features, "feature"),
            trusted=_column_names(
                [self.trusted] if isinstance(self.trusted, Integral) else self.trusted,
                "trusted judge",
            ),
            terms=as_terms(self.terms),
            priors=ReadOnly(as_priors(self.priors)),
            tune=check_count("tune", self.tune),
            chains=check_count("chains", self.chains),
        )
        if self.draws is not None:
            # R-hat splits each chain in two and needs a spread within each half.
            set_fields(self, draws=check_count("draws", self.draws, at_least=4))
        if self.prior_sd is not None:
            low, high = PRIOR_SD_RANGE
            set_fields(self, prior_sd=check_number("prior_sd", self.prior_sd, above=0))
            if not low <= self.prior_sd <= high:
                raise InputError(
                    f"prior_sd is {self.prior_sd:g}; it is in log-odds, and must lie between "
                    f"{low:g} and {high:g}."
                )

    @property
    def columns(self) -> tuple[str, ...]:
        """The numeric columns of a match log that the terms read."""
        own = (name for term in self.terms for name in term.columns)
        return tuple(dict.fromkeys([*self.covariates, *own]))

    @property
    def settings(self) -> dict[str, Any]:
        """The same as plain values, with each term by its name."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        priors = {name: prior.settings for name, prior in self.priors.items()}
        return values | {"terms": tuple(term.name for term in self.terms), "priors": priors}


SpecSource = str | os.PathLike[str] | Mapping[str, Any] | Spec | None


def make_spec(source: SpecSource = None, **overrides: Any) -> Spec:
    """Start from a named model, a TOML file or a mapping, and apply the settings given."""
    if not isinstance(source, Spec):
        entries = dict(source if isinstance(source, Mapping) else _read_toml(source))
        entries.pop("description", None)
        known = [each.name for each in fields(Spec)]
        if unknown := [key for key in entries if key not in known]:
            raise InputError(f"A spec has no {listed(unknown)}; it has {listed(known, 99)}.")
        source = Spec(**entries)
    if overrides.get("priors") is not None:
        overrides["priors"] = {**source.priors, **as_priors(overrides["priors"])}
    if overrides.get("dynamic") is False:
        source = replace(source, period=None)
    return replace(source, **{key: value for key, value in overrides.items() if value is not None})


def named_specs() -> dict[str, Path]:
    """Return the file of each named model."""
    packaged = Path(__file__).parent / "models"
    # The wheel carries a copy of the checkout's top-level folder.
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "models"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def resolve(spec: Spec, data: Data) -> Spec:
    """Settle what is open and needs no fit, and refuse what the data cannot support."""
    spec = replace(
        spec,
        order_effect=bool(spec.order_effect),
        dynamic=spec.dynamic or (spec.dynamic is None and spec.period is not None),
    )
    if spec.scale_prior == "auto":
        # Games between like records are even whatever the scale, and cannot show that it is small.
        swiss = spec.prior_sd is None and pairs_by_standing(data)
        spec = replace(spec, scale_prior="rayleigh" if swiss else "half-normal")
    if spec.dynamic:
        spec = replace(spec, period=settled_period(data, spec.period))
    elif spec.period is not None:
        raise InputError(f"{flag('period')} applies only with {flag('dynamic')}.")
    if data.categories is None and spec.category is not None:
        raise InputError("The spec is for data with categories; read it with category=.")
    if data.categories is not None and spec.category is None:
        spec = replace(spec, category=True)
    for term in spec.terms:
        if term.label is not None and not (
            term.label in (CATEGORY, DATE) and labels_of(data, [term.label])
        ):
            raise InputError(
                f"The term {term.name!r} reads a {term.label!r}, and the data has none."
            )
    if spec.cluster and not has_clusters(data):
        by = "is for clustered data" if spec.cluster is True else f"clusters by {spec.cluster!r}"
        raise InputError(f"The spec {by}; read the data with cluster=.")
    if data.weights is not None and spec.dependence == "independent":
        raise InputError(
            'With dependence="independent", weights would count as repeated games, and make the '
            "intervals too narrow. Leave out one of the two."
        )
    if from_responses(data):
        about_games = spec.order_effect or any(term.in_games for term in spec.terms)
        if spec.ties not in ("auto", "drop") or about_games or spec.columns:
            raise InputError(
                "Responses are fitted on their decisive games alone. Tie models, an order effect "
                "and covariates apply to match logs."
            )
        return replace(spec, ties="drop")
    _check_columns(spec.columns, data.covariates)
    if spec.order_effect and not has_seats(data):
        raise InputError(
            "An order effect needs games in which one side was at home or first, and this "
            "data has none: every game is neutral, or only winners and losers are recorded."
        )
    if data.shares is not None:
        if spec.ties not in ("auto", "half"):
            raise InputError(
                f'A soft vote is a share of one win and has no ties, so ties="{spec.ties}" cannot '
                "apply. Leave it out."
            )
        return replace(spec, ties="half")
    if spec.ties != "auto":
        return spec
    if data.grades is not None:
        return replace(spec, ties="ordinal")
    return replace(spec, ties="davidson" if count_ties(data) else "drop")


def is_corrected(spec: Spec, data: Data) -> bool:
    """Tell whether the data, and not the likelihood, must say how much the results vary."""
    soft = data.shares is not None
    grouped = isinstance(data, Responses) or has_clusters(data)
    return spec.dependence != "independent" and (grouped or soft or data.weights is not None)


def has_clusters(data: Data) -> bool:
    """Tell whether the questions, matches or counts come in stated groups."""
    return data.clusters is not None


def has_seats(data: Data) -> bool:
    """Tell whether one side of any game was at home or first."""
    return not isinstance(data, Responses) and bool(data.seated.any())


def as_terms(terms: object) -> tuple[Term, ...]:
    """Take one term, or several."""
    given = tuple(terms) if isinstance(terms, Iterable) and not isinstance(terms, str) else (terms,)
    for term in given:
        if not isinstance(term, Term) or not hasattr(term, "name"):
            raise InputError(
                f"terms takes instances of Term that have a name, as in terms=[OwnHome(players)], "
                f"not {term!r}. docs/extending.md has the recipe."
            )
    return cast(tuple[Term, ...], given)


def _check_columns(wanted: tuple[str, ...], available: Mapping[str, Floats]) -> None:
    if absent := [name for name in wanted if name not in available]:
        have = f"It has {listed(available)}." if available else "It has none."
        raise InputError(
            f"The data has no numeric column {listed(absent)} to use as a covariate. {have} "
            "Pass covariates= when reading a match log."
        )
    for name in wanted:
        if not (finite := np.isfinite(available[name])).all():
            raise InputError(
                f"Covariate {name!r} is missing or infinite in match {finite.argmin() + 1:,}."
            )


def _column_names(names: object, kind: str) -> tuple[str, ...]:
    if not isinstance(names, Iterable):
        raise InputError(f"{kind}s must be names, not {names!r}.")
    return as_names([names] if isinstance(names, str) else names, None, kind)


def _read_toml(source: str | os.PathLike[str] | None) -> dict[str, Any]:
    if source is None:
        return {}
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"spec must be a model's name, a TOML file or a mapping, not {source!r}.")
    named = named_specs()
    path = named.get(str(source), Path(source).expanduser())
    if not path.is_file():
        raise InputError(
            f"{str(source)!r} is neither a spec file nor one of the named models: "
            f"{listed(named, 99)}."
        )
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None


def asked_by_priors(spec: Spec) -> Spec:
    """Switch on what is left open and has been given a prior."""
    asked: dict[str, Any] = {}
    if spec.order_effect is None and "order_effect" in spec.priors:
        asked["order_effect"] = True
    if spec.dynamic is None and spec.priors.keys() & {"form_spread", "form_memory"}:
        asked["dynamic"] = True
    if spec.ties == "auto" and "log_threshold_step" in spec.priors:
        asked["ties"] = "ordinal"
    if spec.prior_sd is not None and (both := spec.priors.keys() & {"strength", "scale"}):
        raise InputError(
            f"Give {flag('prior_sd')} or a prior for {listed(sorted(both))}, not both."
        )
    return replace(spec, **asked)
