"""What to fit, apart from any data or PyMC graph."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from credrank._display import listed
from credrank.data import Data, Matches, Responses, WinTable, count_ties, from_responses
from credrank.data.labels import as_names, set_fields
from credrank.errors import InputError, check_choice, check_count, check_number

# scale^2 ~ InverseGamma(shape, rate). Its thin lower tail keeps the sampler out of the funnel.
VARIANCE_SHAPE = 2.0
VARIANCE_RATE = 4.5
# Order effect, log tie odds, and each covariate or feature per unit of its own spread.
EFFECT_SD = 2.0
PRIOR_SD_RANGE = (1e-3, 100.0)


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The model's and the sampler's settings; `credrank.fit` describes each."""

    prior_sd: float | None = None
    dependence: str = "auto"
    ties: str = "auto"
    order_effect: bool = False
    covariates: tuple[str, ...] = ()
    features: tuple[str, ...] = ()  # columns of the players' table; by default all
    # The column to read clusters from, or True where the data must bring its own.
    cluster: str | bool | None = None
    draws: int | None = None  # settled by the size of the field
    tune: int = 400
    chains: int = 4

    def __post_init__(self) -> None:
        check_choice("dependence", self.dependence, ("auto", "independent"))
        check_choice("ties", self.ties, ("auto", "davidson", "half", "drop"))
        if self.order_effect not in (True, False):
            raise InputError(f"order_effect must be True or False, not {self.order_effect!r}.")
        if not (self.cluster is None or self.cluster is True or isinstance(self.cluster, str)):
            raise InputError(f"A spec's cluster must be one column's name, not {self.cluster!r}.")
        set_fields(
            self,
            order_effect=bool(self.order_effect),
            covariates=_column_names(self.covariates, "covariate"),
            features=_column_names(self.features, "feature"),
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


SpecSource = str | os.PathLike[str] | Mapping[str, Any] | Spec | None


def make_spec(source: SpecSource = None, **overrides: Any) -> Spec:
    """Start from a named model, a TOML file or a mapping, and apply the settings given."""
    if not isinstance(source, Spec):
        settings = dict(source if isinstance(source, Mapping) else _read_toml(source))
        settings.pop("description", None)
        known = [field.name for field in fields(Spec)]
        if unknown := [key for key in settings if key not in known]:
            raise InputError(f"A spec has no {listed(unknown)}; it has {listed(known, 99)}.")
        source = Spec(**settings)
    return replace(source, **{key: value for key, value in overrides.items() if value is not None})


def named_specs() -> dict[str, Path]:
    """Return the file of each named model."""
    packaged = Path(__file__).parent / "models"
    # The wheel carries a copy of the checkout's top-level folder.
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "models"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def resolve(spec: Spec, data: Data) -> Spec:
    """Settle the draws and ``ties="auto"``, and refuse settings that the data cannot support."""
    if spec.draws is None:
        # Among many players, the largest R-hat of 1,000 draws passes 1.01 by chance alone.
        spec = replace(spec, draws=1000 if len(data.players) <= 300 else 1500)
    if spec.cluster is not None and not has_clusters(data):
        by = "is for clustered data" if spec.cluster is True else f"clusters by {spec.cluster!r}"
        raise InputError(f"The spec {by}; read the data with cluster=.")
    if from_responses(data):
        if spec.ties not in ("auto", "drop") or spec.order_effect or spec.covariates:
            raise InputError(
                "Responses are fitted on their decisive games alone. Tie models, an order effect "
                "and covariates apply to match logs."
            )
        return replace(spec, ties="drop")
    available = data.covariates if isinstance(data, Matches) else {}
    if absent := [name for name in spec.covariates if name not in available]:
        have = f"It has {listed(available)}." if available else "It has none."
        raise InputError(
            f"The data has no numeric column {listed(absent)} to use as a covariate. {have} "
            "Pass covariates= when reading a match log."
        )
    if spec.ties != "auto":
        return spec
    return replace(spec, ties="davidson" if count_ties(data) else "drop")


def for_part(spec: Spec, part: Data) -> Spec:
    """Leave out the match effects that a part of the data never shows; their prior mean is 0."""
    if not isinstance(part, Matches):
        return spec
    return replace(
        spec,
        order_effect=spec.order_effect and (part.neutral is None or not part.neutral.all()),
        covariates=tuple(name for name in spec.covariates if part.covariates[name].any()),
    )


def match_terms(spec: Spec) -> list[str]:
    """Name the order effect and the covariates, in the order of the likelihood's settings."""
    return ["the order effect"] * spec.order_effect + list(map(repr, spec.covariates))


def is_corrected(spec: Spec, data: Data) -> bool:
    """Tell whether the dependence correction applies."""
    return spec.dependence != "independent" and (isinstance(data, Responses) or has_clusters(data))


def has_clusters(data: Data) -> bool:
    """Tell whether the questions or matches come in stated groups."""
    return not isinstance(data, WinTable) and data.clusters is not None


def _column_names(names: object, kind: str) -> tuple[str, ...]:
    if not isinstance(names, Iterable):
        raise InputError(f"{kind}s must be column names, not {names!r}.")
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
