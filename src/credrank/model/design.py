"""From data and a spec to the terms, the family and the rows of the likelihood."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data import Data, Matches, Responses, category_shares
from credrank.model import periods
from credrank.model.families import FAMILIES, Family
from credrank.model.feature_table import feature_table
from credrank.model.games import CATEGORY
from credrank.model.layout import Layout
from credrank.model.likelihood import Likelihood
from credrank.model.overrides import of_values
from credrank.model.panel import Panel
from credrank.model.priors import LEARNED, SCALE_PRIORS
from credrank.model.rows import aggregate
from credrank.model.schedule import circuits_of
from credrank.model.spec import Spec, is_corrected
from credrank.model.terms import Term
from credrank.model.terms.categories import Categories
from credrank.model.terms.checks import check_terms
from credrank.model.terms.circuits import Circuits
from credrank.model.terms.covariates import Covariates
from credrank.model.terms.features import feature_terms
from credrank.model.terms.form import Form
from credrank.model.terms.guides import guide_terms
from credrank.model.terms.order import OrderEffect
from credrank.model.terms.strength import Strength


@dataclass(frozen=True, eq=False)
class Design:
    """Everything that a posterior is computed from."""

    data: Data
    spec: Spec
    features: pd.DataFrame  # as given, a row for each player
    corrected: bool  # whether the games' dependence is allowed for
    likelihood: Likelihood
    # For corrected matches or counts, each outcome's counts as (finest clusters, rows).
    cluster_counts: list[sparse.csr_array] | None = None
    # The settings that were left to the data, each with a sentence if the data changed it.
    choices: Mapping[str, str] = field(default_factory=dict)
    # Where only some judges are trusted: the others' rankings, and everyone's votes.
    guides: Mapping[str, Floats] = field(default_factory=dict)
    all_votes: Data | None = None

    @property
    def layout(self) -> Layout:
        """The terms."""
        return self.likelihood.layout

    @property
    def family(self) -> Family:
        """The family."""
        return self.likelihood.family

    @property
    def strata(self) -> int:
        """The number of likelihood weights: one for each category."""
        return len(self.layout.coords[CATEGORY]) if CATEGORY in self.layout.labels else 1

    @property
    def game_effects(self) -> list[str]:
        """The name of each game effect, for a sentence."""
        return [title for term in self.layout.game_terms for title in term.titles()]

    @property
    def circuits(self) -> Floats:
        """The patterns of the schedule that the prior allows for: (players, circuits)."""
        term = self.layout.find(Circuits)
        return term.patterns if term else np.zeros((len(self.data.players), 0))

    def changed(self, **settings: Any) -> "Design":
        """Give the same data and circuits other settings, which must be settled."""
        return self.on(self.data, self.layout.panel, **settings)

    def on(self, data: Data, panel: Panel | None, **settings: Any) -> "Design":
        """Do the same with other labels of the data, and a panel of its judges."""
        spec = replace(self.spec, **settings)
        return make_design(data, spec, self.features, self.circuits, self.guides, panel)

    def take(self, rows: Positions) -> "Design | None":
        """Keep some questions or games, and all of the terms; None if they hold no result."""
        data = self.data
        empty = isinstance(data, Responses) and not data.trials[:, rows].any()
        if empty or not len(rows) or (data.weights is not None and not data.weights[rows].any()):
            return None
        part = data.take(rows)
        rest = aggregate(part, self.layout, self.family, self.corrected)
        return Design(part, self.spec, self.features, self.corrected, *rest)


def make_design(
    data: Data,
    spec: Spec,
    features: pd.DataFrame | None = None,
    circuits: Floats | None = None,
    guides: Mapping[str, Floats] | None = None,
    panel: Panel | None = None,
) -> Design:
    """Aggregate the data as a resolved spec asks. Its `circuits` are found, unless given."""
    if circuits is None and spec.circuits and _strength(data, spec).learned:
        circuits = circuits_of(data)
    table = feature_table(features, data.players, spec.features)
    spec = replace(spec, features=tuple(table.columns))
    family, terms = FAMILIES[spec.ties].for_data(data), list(terms_for(data, spec, table, circuits))
    terms += guide_terms(data.players, guides := guides or {})
    check_terms(terms, family.terms)
    layout, corrected = Layout(terms, family.terms, spec.priors, panel), is_corrected(spec, data)
    rows = aggregate(data, layout, family, corrected)
    return Design(data, spec, table, corrected, *rows, guides=guides)


def terms_for(
    data: Data, spec: Spec, features: pd.DataFrame, circuits: Floats | None
) -> Iterator[Term]:
    """Make the terms that a resolved spec asks for. Saved fits rely on their order."""
    yield (strength := _strength(data, spec))
    if circuits is not None and circuits.size:
        yield _as_stated(Circuits(circuits), spec)
    yield from (_as_stated(term, spec) for term in feature_terms(features))
    if spec.category is not None:
        yield Categories(data.players, category_shares(data))
    if spec.dynamic:
        yield Form(strength, *periods.appearances(data), cast(str, spec.period))
    if spec.order_effect:
        yield OrderEffect()
    if spec.covariates:
        yield Covariates({name: data.covariates[name] for name in spec.covariates})
    for term in spec.terms:
        if term.scale == LEARNED and spec.scale_prior == "inverse-gamma":
            term = copy(term)
            term.scale = SCALE_PRIORS[spec.scale_prior]
        yield _as_stated(term, spec)


def _strength(data: Data, spec: Spec) -> Term:
    scale = spec.prior_sd or SCALE_PRIORS.get(spec.scale_prior, LEARNED)
    return _as_stated(Strength(data.players, scale), spec)


def _as_stated(term: Term, spec: Spec) -> Term:
    """Leave a term no scale to learn, if the user has given every value's prior."""
    if (
        term.learned
        and term.name in spec.priors
        and of_values(term, spec.priors[term.name]).sds.all()
    ):
        term = copy(term)
        term.scale = 1.0
    return term


def games_played(design: Design) -> NDArray[np.int64]:
    """Count each player's games of the kinds that the family uses."""
    data = design.data
    rows = data.win_table() if data.teams is None else cast(Matches, data)
    games = design.family.count_rows(rows).sum(axis=0)
    return np.ceil(rows.per_player(games, games) - 1e-6).astype(np.int64)
