"""A methods paragraph for a paper, written from the settings that the fit really used."""

from collections.abc import Iterator

from credrank._display import counted, joined, level, listed
from credrank._scale import Scale, measure
from credrank.comparison.result import Comparison, category_notes
from credrank.comparison.settings import has_ties, is_soft
from credrank.data import Responses, from_responses, has_partial_credit, has_teams
from credrank.data.seating import is_home_and_away
from credrank.inference.diagnostics import scope
from credrank.model.design import Design
from credrank.model.layout import OUTLIERS
from credrank.reporting.phrasing import at_home
from credrank.reporting.references import cited
from credrank.reporting.terms import sentence
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking
from credrank.uncertainty.order import MOST_PAIRED

_MODEL = "Bayesian Bradley\N{EN DASH}Terry model (Bradley and Terry, 1952)"
_LOG_ODDS = Scale()

_NORMALS = {
    "laplace": "Laplace's approximation",
    "variational": "a variational normal approximation (Opper and Archambeau, 2009)",
}


def methods(
    ranking: Ranking, compared: Comparison | None, prob: float, units: Scale = _LOG_ODDS
) -> str:
    """Return the paragraph as plain text."""
    root = ranking.root
    sentences = [*_fit(root)] if isinstance(root, Fit) else [*_own_model(root)]
    sentences += list(ranking.context.selection)
    centre = "their mean" if root.data is None else "the players with games"
    if root is not ranking:
        centre = "the mean of the whole field"
    measured = f"log-odds, centred on {centre}"
    if units != _LOG_ODDS:
        measured = measure(ranking.draws(**units.keywords).attrs)
        measured += ", at 400 for each tenfold rise in the odds" * units.in_points
    test = (
        f"one test of all pairs, against the {level(prob)} quantile of the largest standardised "
        "error among normal differences with the posterior's covariance; a skewed difference was "
        "judged by its tail nearer zero. The players who could be best come from step-down "
        "comparisons with the best (Hsu, 1984)"
    )
    if len(ranking.players) > MOST_PAIRED:
        test = "intervals that hold for all players at once, by Bonferroni's bound"
    sentences.append(
        f"Strengths are in {measured}, and are given with "
        f"{level(prob)} highest-density intervals and marginal and simultaneous rank intervals. "
        f"Tiers, simultaneous rank intervals and any winner come from {test}."
    )
    if compared:
        *others, last = (cited(ratings.label) for ratings in compared.ratings.values())
        sentences.append(
            f"For comparison, {', '.join(others)} and {last} ratings were put on the same scale."
        )
        sentences += category_notes(ranking)
    return (at_home if is_home_and_away(root.data) else str)(" ".join(sentences))


def _fit(fit: Fit) -> Iterator[str]:
    design, spec, versions = fit.design, fit.spec, fit.provenance["versions"]
    yield f"We ranked the players with a {_MODEL}, using credrank {versions['credrank']}."
    yield _data(design)
    yield from _games(design)
    for term in design.layout.terms:
        own = [term.name, *term.learned]
        if spec.priors.keys() & set(own):
            priors = "; ".join(f"{name} ~ {fit.priors[name]}" for name in own)
            yield f"The model allowed for {term.title}, with {priors}."
        else:
            yield sentence(term, spec)
    if design.layout.panel:
        yield (
            "Each judge had a sharpness that multiplied the lead, a bias toward the first side and "
            "a readiness to tie. Those were estimated under a mixture of careful and careless "
            "kinds, and then held fixed; strengths are on a typical careful judge's scale."
        )
    if spec.trusted:
        yield f"Only the votes of {listed(spec.trusted, 99)} entered the likelihood."
    if count := len(fit.run.approximation.scales.get(OUTLIERS, ())):
        yield f"The evidence gave {counted(count, 'outlier')} a wide prior with a fixed scale."
    if any(design.choices.values()):
        names = {"order_effect": "the order effect", "dynamic": "form", "ties": "the tie model"}
        names["judge"] = "the model of the judges"
        chosen = joined([names[name] for name, said in design.choices.items() if said])
        yield f"A test on the same data decided on {chosen}."
    yield from _dependence(fit, design)
    about = fit.run.sample_stats.attrs
    if "skew" in (figures := fit.diagnostics()):
        normal = _NORMALS[about.get("approximation", "laplace")]
        yield (
            f"We took {counted(figures['ess_bulk'], 'independent draw')} (seed {fit.seed}) from "
            f"{normal}. The posterior's means lay about {figures['skew']:.2f} standard deviations "
            "from its mode."
        )
        return
    tune, thinning = about.get("tuning_steps", spec.tune), about.get("thinning", 1)
    thinned = f" (one move in {thinning})" * bool(thinning > 1)
    yield (
        f"We ran {counted(spec.chains, 'chain')} of {_sampler(fit)}, "
        f"keeping {counted(spec.draws or 0, 'draw')}{thinned} "
        f"from each after {counted(tune, 'tuning step')}; {_convergence(fit)}."
    )


def _sampler(fit: Fit) -> str:
    """Name the Markov chain sampler behind a fit, and its source."""
    versions = fit.run.versions
    if name := fit.run.sample_stats.attrs.get("sampler"):
        return f"{name} (Shahbaba et al., 2014; credrank {versions['credrank']}, seed {fit.seed})"
    return (
        f"the No-U-Turn sampler (Hoffman and Gelman, 2014; nutpie {versions['nutpie']}, seed "
        f"{fit.seed})"
    )


def _own_model(ranking: Ranking) -> Iterator[str]:
    design, version = ranking.design, ranking.provenance["versions"]["credrank"]
    yield f"We ranked the players with a model of our own, summarised by credrank {version}."
    if design:
        yield _data(design)
    if design and ranking.diagnostics()["corrected"] is not None:
        yield f"Its likelihood was that of a {_MODEL}."
        yield from _games(design)
        if design.game_effects:
            yield f"It allowed for {joined(design.game_effects)}."
        yield from _dependence(ranking, design)
    if ranking.context.of_prior:
        yield ranking.context.scope
        return
    yield f"Among the strengths, {_convergence(ranking)}."


def _data(design: Design) -> str:
    return f"The data held {design.data.describe()}.".replace(" x ", " \N{MULTIPLICATION SIGN} ")


def _games(design: Design) -> Iterator[str]:
    data = design.data
    if data.better:
        within = f" within {data.tolerance:g}" if data.tolerance else ""
        yield f"On each question, the {data.better} score won; ties{within} were left out."
    elif from_responses(data):
        yield (
            "On each question, a player that was right beat each player that was wrong; pairs "
            "that were both right or both wrong were left out."
        )
        if has_partial_credit(design.data):
            yield "Partial credit counted as shares of a win."
    elif has_ties(design.data) or design.family.terms:
        yield design.family.description
    if has_teams(data):
        yield "A team's strength was the sum of its players'."
    if is_soft(data):
        yield "A soft vote counted as its shares of a win and of a loss."
    if data.weights is not None:
        yield "Results counted in proportion to their weights."


def _dependence(ranking: Ranking, design: Design) -> Iterator[str]:
    figures, data = ranking.diagnostics(), design.data
    if design.corrected:
        if isinstance(data, Responses) and data.trials.max() > 1:
            yield (
                "Each trial of a question was set against each of the other player's trials."
                if data.better
                else "Each player's trials of a question were averaged."
            )
        column = design.spec.cluster
        by = f"clustered by {column!r}" if isinstance(column, str) else f"over {figures['unit']}s"
        shape = f" and the draws were reshaped to a sandwich covariance {by}"
        shape *= isinstance(ranking, Fit) or ranking.context.reshaped
        weight = f"{figures['weight']:.3g}"
        if design.strata > 1:
            weight = f"a factor for each category ({weight} for the data as a whole)"
        cause = f"games that share a {figures['unit']} are not independent"
        if figures["unit"] == "game":
            kind = "soft" if data.weights is None else "weighted"
            cause = f"{kind} results do not vary as plain wins do"
        yield (
            f"Since {cause}, the likelihood was "
            f"weighted by {weight}{shape}; the "
            "result is an adjusted composite-likelihood posterior (Ribatet et al., 2012)."
        )
        if design.strata > 1:
            yield "Each category had a weight and a covariance of its own."
    elif figures["unit"] != "game":
        yield f"No correction was made for games that share a {figures['unit']}."
    yield scope(design)


def _convergence(ranking: Ranking) -> str:
    figures = ranking.diagnostics()
    text = (
        f"the largest R-hat (Vehtari et al., 2021) was {figures['r_hat']:.3f} and the smallest "
        f"bulk effective sample size {figures['ess_bulk']:,.0f}"
    )
    if figures["divergences"] is None:
        return text
    return f"{text}, with {counted(figures['divergences'], 'divergence')}"
