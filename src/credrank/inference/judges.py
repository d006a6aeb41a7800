"""Estimating the panel of judges, in turn with the mode."""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.data import Responses
from credrank.data.judging import CROWD
from credrank.inference.approximation import Approximation
from credrank.inference.laplace import Laplace
from credrank.inference.scales import search
from credrank.inference.traits import Traits, Votes
from credrank.model.design import Design
from credrank.model.grouping import marks
from credrank.model.likelihood import Likelihood
from credrank.model.panel import FIRST_SIDE, SHARPNESS, TIES, Panel

_STEPS = 6, 4, 4, 4, 4, 4  # of the traits, between one mode and the next
_LEAST_TURNS, _SETTLED = 3, 0.015
# How much better than one judge a panel must explain the votes: in all, and for each.
_CLEAR, _NOTABLE = 10.0, 0.002
_MOST_LEVERAGE, _RESCALING_SD = 0.9, 0.3


def estimate_panel(design: Design, found: Approximation, *, if_clear: bool) -> Panel | None:
    """Estimate the judges of a design in which they are all alike, near a fit without them."""
    plain, panel = design.likelihood, cast(Panel, design.layout.panel)
    traits = Traits(count := len(panel.gains))
    weighted = plain.weighted(found.weights)
    laplace = Laplace(weighted, np.zeros(plain.layout.size), found.scales).move({})
    worth = found.likelihood_weight if isinstance(design.data, Responses) else 1.0
    parameters, judges = (
        laplace.mode[plain.layout.family_places],
        plain.slots.judges[plain.a].astype(np.intp),
    )
    for turn, steps in enumerate(_STEPS):
        if turn:
            laplace.likelihood = plain.judged(panel).weighted(found.weights)
            search(laplace)
            traits.restart()
        gaps = _gaps_without_own_votes(plain, laplace, panel)
        if turn and design.cluster_counts:
            worth = _worth_of_a_vote(design.cluster_counts, plain.judged(panel), laplace.mode, gaps)
        votes = Votes(
            plain.family, parameters, worth * plain.counts, gaps, plain.seats, judges, count
        )
        traits.improve(votes, steps)
        bar = max(_CLEAR, _NOTABLE * votes.counts.sum())
        if if_clear and traits.evidence - _as_one_judge(votes) < bar:
            return None
        before, panel = panel.gains.mean(), _as_panel(votes, traits)
        if turn + 1 >= _LEAST_TURNS and abs(panel.gains.mean() / before - 1) < _SETTLED:
            break
    return panel


def _gaps_without_own_votes(plain: Likelihood, laplace: Laplace, panel: Panel) -> Floats:
    """Return each row's lead for a typical judge, as the other rows tell it.

    With its own votes left in, a judge would agree with itself wherever players have few games.
    """
    rows, mode, probes = laplace.likelihood, laplace.mode.copy(), laplace.probes()
    gains = panel.gains[plain.slots.judges[plain.a]]
    score = gains * (rows.slopes(mode)[0] * rows.counts).sum(axis=0)
    information = gains**2 * rows.lead_information(mode)
    mode[plain.order_place] = probes[plain.order_place] = 0
    variances = plain.lead_variances(probes)
    leverage = np.minimum(variances * information, _MOST_LEVERAGE)
    return plain.leads(mode) - variances * score / (1 - leverage)


def _worth_of_a_vote(
    counts: list[sparse.csr_array], rows: Likelihood, mode: Floats, gaps: Floats
) -> float:
    """Discount the votes as far as those of one judge in one cluster go together."""
    scores = sum(
        each * (slope * gaps) for each, slope in zip(counts, rows.slopes(mode)[0], strict=True)
    )
    cells = sparse.csr_array(scores) @ marks(rows.slots.judges[rows.a], rows.slots.judges.max() + 1)
    expected = rows.lead_information(mode) @ gaps**2
    return float(expected / max((cells * cells).sum(), expected, 1e-300)) or 1.0


def _as_one_judge(votes: Votes) -> float:
    """Return the highest log likelihood, if all judges are alike."""
    pooled, traits = replace(votes, judges=0 * votes.judges, size=1), np.array([[1.0, 0, 0]])
    for _ in range(6):
        height, slope, information = pooled.expanded(traits)
        traits += np.linalg.solve(information[0] + np.eye(3), slope[0]).clip(-1, 1)
    return float(height[0])


def _as_panel(votes: Votes, traits: Traits) -> Panel:
    """Measure the judges from the typical careful one.

    Traits that were fitted to the same votes would stretch the strengths, which a factor undoes.
    """
    expected, centre, factor = traits.expected, traits.centre, np.ones(())
    sharpness = expected[:, SHARPNESS]
    for _ in range(3):
        _, slope, information = votes.expanded(expected * [factor, 1, 1])
        rise = sharpness @ slope[:, SHARPNESS] - (factor - 1) / _RESCALING_SD**2
        factor += rise / (sharpness**2 @ information[:, SHARPNESS, SHARPNESS] + _RESCALING_SD**-2)
    units, departures = [centre[SHARPNESS], 1, 1], expected - centre
    ties = votes.parameters[0] if votes.family.ties_vary else 0
    return Panel(
        gains=factor * sharpness / centre[SHARPNESS],
        first=departures[:, FIRST_SIDE] * votes.seats.any(),
        ties=departures[:, TIES] * votes.family.ties_vary,
        chances=traits.chances,
        means=traits.means / units + [0, 0, ties],
        sds=np.sqrt(traits.variances) / units,
        doubt=traits.doubt if votes.size >= CROWD else 0.0,
    )
