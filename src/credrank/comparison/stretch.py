"""Putting an updater's log-odds on the scale of a posterior that models ties or grades.

An updater that counts draws learns the expected score, which ties pull towards a half. The factor
that undoes this comes from the tie model alone, never from the ratings: matching their spread to
the posterior's would hide the differences that an updater invents.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from credrank._types import Floats
from credrank.model.design import Design

_PRIOR_PRECISION = 0.25  # keeps the family's parameters finite where every game is tied
_SUREST = 1e-12


def stretches(design: Design, strengths: Floats) -> tuple[float, float]:
    """Return the factor for an updater that skips ties, and for one that counts them as draws.

    Each is the ratio of the leads to the log-odds that they imply, over the games played.
    """
    rows, family = design.likelihood, design.family
    sides = rows.slots.members @ strengths
    lead = sides[rows.a] - sides[rows.b]
    size = sum(term.size for term in rows.layout.family_terms)
    if not size or not lead.any():
        return 1.0, 1.0

    def objective(own: Floats) -> tuple[float, Floats]:
        loss = _PRIOR_PRECISION * own @ own / 2 - np.sum(
            rows.counts * family.log_chances(lead, own, np)
        )
        slope = _PRIOR_PRECISION * own - (family.slopes(lead, own)[1:] * rows.counts).sum((1, 2))
        return loss / rows.games.sum(), slope / rows.games.sum()

    own = minimize(objective, np.zeros(size), jac=True, method="BFGS").x
    score = np.clip(family.points @ np.exp(family.log_chances(lead, own, np)), _SUREST, 1 - _SUREST)
    pull = rows.games * score * (1 - score) * lead
    skipping, drawing = (
        float(pull @ lead / (pull @ implied))
        for implied in (family.decisive_log_odds(lead, own, np), logit(score))
    )
    return skipping, drawing
