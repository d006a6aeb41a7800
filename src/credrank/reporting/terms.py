"""The report's words for the terms. One that has none here is described by its title."""

from credrank._display import listed
from credrank.model.periods import in_words
from credrank.model.priors import HalfNormal, InverseGamma, LogNormal
from credrank.model.spec import Spec
from credrank.model.terms import Term
from credrank.model.terms.categories import Categories
from credrank.model.terms.form import Form

# By the row of `Fit.effects`; {} is its label.
_HEADINGS = {
    "scale": "Spread of the strengths' prior",
    "circuit_scale": "Spread of the circuits' levels",
    "category_scale": "Spread of deviations in {}",
    "form_spread": "Spread of form",
    "form_memory": "Memory of form, in years",
    "order_effect": "Advantage of the first side",
    "agreement": "Weight of the ranking by {}",
    "log_tie_odds": "Log of the tie parameter",
    "log_threshold_step": "Log of the step to the threshold of grade {}",
}
_SENTENCES = {
    "strength": "Strengths had {prior}.",
    "circuit": "Groups that seldom met could differ in level, along the slowest eigenvectors of "
    "the table of games; each coefficient had {prior}.",
    "feature_effect": "Each standardised feature's coefficient had {prior}.",
    "order_effect": "An order effect allowed for the advantage of the side that was first or at "
    "home, with {prior}.",
    "covariate_effect": "Each game's log-odds were adjusted linearly for {columns}; each "
    "standardised coefficient had {prior}.",
    "agreement": "The other judges' strengths, fitted separately, predicted those means; each "
    "coefficient had {prior}.",
    "shared_luck": "Each strength kept a further Normal part, for the luck of prompts that both "
    "kinds of judge saw, and for players that one kind hardly saw.",
    "log_tie_odds": "The log tie parameter had {prior}.",
    "log_threshold_step": "The log of each step between thresholds had {prior}.",
}


def heading(row: str) -> str:
    """Explain a row of `Fit.effects`, if its name is obscure."""
    name, _, label = row.partition("[")
    return _HEADINGS[name].format(label[:-1]) if name in _HEADINGS else row


def sentence(term: Term, spec: Spec) -> str:
    """Write a term and its prior for a paper's methods."""
    if isinstance(term, Categories):
        return (
            f"In each of {len(term.names):,} categories, a player's strength was its overall "
            "level plus a Normal deviation with mean 0. Each category's variance had an inverse "
            f"gamma prior of shape {term.scale.shape:g}, whose rate was estimated from all "
            "categories."
        )
    if isinstance(term, Form):
        return (
            "A player's strength was its level plus its form, an Ornstein-Uhlenbeck process with "
            f"one state per period of {in_words(term.period)}. The form's standard "
            f"deviation and its time constant had log-normal priors, with medians "
            f"{term.scale.median:g} and {term.memory.median:.3g} years and log standard deviations "
            f"{term.scale.sd:g} and {term.memory.sd:g}."
        )
    features = spec.features if term.name == "strength" else ()
    mean = f"a mean that depends on {listed(features, 99)}" if features else "mean 0"
    prior = f"a Normal prior with {mean} and {_spread(term)}"
    words = _SENTENCES.get(term.name, "The model allowed for {title}, with {prior}.")
    return words.format(prior=prior, title=term.title, columns=listed(term.columns, 99))


def _spread(term: Term) -> str:
    match term.scale:
        case HalfNormal(sd, freedom):
            kind = f"HalfNormal({sd:g})" if freedom == 1 else f"{sd:g} times Chi({freedom})"
            return f"a learned standard deviation, itself {kind}"
        case InverseGamma(shape, rate):
            return f"a learned variance, itself InverseGamma({shape:g}, {rate:g})"
        case LogNormal(median, sd):
            return f"a learned standard deviation, itself LogNormal(log {median:g}, {sd:g})"
    return f"standard deviation {term.scale:g}"
