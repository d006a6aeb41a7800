"""Every prior of a fit in words, and an earlier ranking as the prior of a later one."""

from collections.abc import Sequence
from html import escape

import numpy as np

from credrank._display import counted, printable
from credrank.errors import InputError
from credrank.inference.run import Run
from credrank.model.layout import Learned
from credrank.model.priors import HalfNormal
from credrank.model.stated import Prior
from credrank.model.terms import Term
from credrank.results.ranking import Ranking


class Priors(dict[str, str]):
    """Each prior of a fit, under the name that ``priors=`` takes."""

    def __repr__(self) -> str:
        return "\n".join(printable(f"{name} ~ {words}") for name, words in self.items())

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def priors_of(run: Run) -> Priors:
    """List each term's prior, followed by those of what it learns."""
    found = Priors()
    for term in run.design.layout.terms:
        found[term.name] = _of_term(run, term)
        for each in run.design.layout.learned:
            if each.term is term:
                found[each.name] = _of_learned(run, each)
    return found


def from_ranking(earlier: Ranking, players: Sequence[str]) -> Prior:
    """Give each player that an earlier ranking has games of a Normal, so that differences match."""
    table, draws = earlier.summary(), earlier.draws()
    seen = table.index[table["games"] > 0] if "games" in table else table.index
    if not (names := [name for name in players if name in seen]):
        raise InputError("The earlier fit has none of these players. Check how they are spelled.")
    count, own = len(seen), draws[seen].sub(draws[seen].mean(axis=1), axis=0).var()
    # Centring took some variance from each player, and shared it among the others.
    variances = (count * own - own.sum() / (count - 1)) / (count - 2) if count > 2 else 2 * own
    return Prior("Normal", mu=table["mean"][names], sigma=np.sqrt(variances.clip(own / 2))[names])


def _of_term(run: Run, term: Term) -> str:
    layout = run.design.layout
    stated, place = layout.stated.get(term.name), layout.places[term.name]
    if stated and stated.sds.all():
        return repr(stated.prior)
    scale = term.scale_name if term.scale_name in term.learned else f"{term.scale:g}"
    words = f"Normal(mu=0, sigma={scale})"
    words += ", per typical size of its column" * bool(np.any(term.units != 1))
    words += ", correlated" * term.is_correlated
    if outliers := int(np.count_nonzero(layout.wide_sds(run.approximation.scales)[place])):
        words += f", but wider for {counted(outliers, 'outlier')}"
    return f"{stated.prior} where given, and otherwise {words}" if stated else words


def _of_learned(run: Run, each: Learned) -> str:
    prior = each.prior_at(run.approximation.scales)
    if isinstance(prior, HalfNormal) and prior.freedom == 1:
        return repr(Prior("HalfNormal", sigma=prior.sd))
    return f"the root of {prior.in_pymc}" if prior.of_square else repr(prior.in_pymc)
