"""A methods paragraph for a paper, written from the settings that the fit really used."""

from collections.abc import Iterator

from credrank._display import counted, level, listed
from credrank.comparison.result import Comparison
from credrank.comparison.settings import has_ties
from credrank.data import Responses, from_responses, has_partial_credit
from credrank.model.spec import EFFECT_SD, VARIANCE_RATE, VARIANCE_SHAPE
from credrank.results.fit import Fit

_TIES = {
    "davidson": "Ties were modelled by Davidson's extension.",
    "half": "Each tie counted as half a win for both sides.",
    "drop": "Ties were left out.",
}


def methods(fit: Fit, compared: Comparison | None, prob: float) -> str:
    """Return the paragraph as plain text."""
    sentences = [*_model(fit), *_priors(fit), *_dependence(fit), _sampling(fit)]
    sentences.append(
        "Strengths are in log-odds, centred on the players with games, and are given with "
        f"{level(prob)} highest-density intervals and marginal and simultaneous rank intervals. "
        "Tiers, simultaneous rank intervals and any winner come from one test of all pairs, "
        f"against the {level(prob)} posterior quantile of the largest standardised error among "
        "their differences."
    )
    if compared:
        *others, last = (ratings.label for ratings in compared.ratings.values())
        sentences.append(
            f"For comparison, {', '.join(others)} and {last} ratings were put on the same scale."
        )
    return " ".join(sentences)


def _model(fit: Fit) -> Iterator[str]:
    spec, data = fit.spec, fit.data
    yield (
        "We ranked the players with a Bayesian Bradley\N{EN DASH}Terry model, using credrank "
        f"{fit.provenance['versions']['credrank']}."
    )
    yield f"The data held {data.describe()}.".replace(" x ", " \N{MULTIPLICATION SIGN} ")
    if from_responses(data):
        yield (
            "On each question, a player that was right beat each player that was wrong; pairs "
            "that were both right or both wrong were left out."
        )
        if has_partial_credit(data):
            yield "Partial credit counted as shares of a win."
    elif has_ties(data) or spec.ties == "davidson":
        yield _TIES[spec.ties]
    if spec.order_effect:
        yield "An order effect allowed for the advantage of the side that was first or at home."
    if spec.covariates:
        yield f"Each game's log-odds were adjusted linearly for {listed(spec.covariates, 99)}."


def _priors(fit: Fit) -> Iterator[str]:
    spec, features = fit.spec, fit.spec.features
    mean = f"a mean linear in {listed(features, 99)}" if features else "mean 0"
    spread = (
        f"a learned variance, itself InverseGamma({VARIANCE_SHAPE:g}, {VARIANCE_RATE:g})"
        if spec.prior_sd is None
        else f"standard deviation {spec.prior_sd:g}"
    )
    yield f"Strengths had a Normal prior with {mean} and {spread}."
    others = {
        "the order effect": spec.order_effect,
        "the log tie parameter": spec.ties == "davidson",
        "each standardised coefficient": spec.covariates or features,
    }
    if named := [name for name, present in others.items() if present]:
        yield (
            f"The prior of {' and of '.join(named)} was Normal with mean 0 and standard "
            f"deviation {EFFECT_SD:g}."
        )


def _dependence(fit: Fit) -> Iterator[str]:
    figures, data = fit.diagnostics(), fit.data
    if figures["corrected"]:
        if isinstance(data, Responses) and data.trials.max() > 1:
            yield "Each player's trials of a question were averaged."
        column = fit.spec.cluster
        by = f"clustered by {column!r}" if isinstance(column, str) else f"over {figures['unit']}s"
        yield (
            f"Since games that share a {figures['unit']} are not independent, the likelihood was "
            f"weighted by {figures['weight']:.3g} and the draws were reshaped to a sandwich "
            f"covariance {by}; the result is an adjusted composite-likelihood posterior."
        )
    elif figures["unit"] != "game":
        yield f"No correction was made for games that share a {figures['unit']}."
    yield fit.summary().attrs["scope"]


def _sampling(fit: Fit) -> str:
    spec, figures = fit.spec, fit.diagnostics()
    return (
        f"We ran {counted(spec.chains, 'chain')} of the No-U-Turn sampler (nutpie "
        f"{fit.provenance['versions']['nutpie']}, seed {fit.seed}), keeping {counted(spec.draws or 0, 'draw')} "
        f"from each after {counted(spec.tune, 'tuning step')}; the largest R-hat was "
        f"{figures['r_hat']:.3f} and the smallest bulk effective sample size "
        f"{figures['ess_bulk']:,.0f}, with {counted(figures['divergences'], 'divergence')}."
    )
