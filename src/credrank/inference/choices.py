"""The settings that are left to the data: what it clearly shows is put into the model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import pandas as pd

from credrank._notes import Note, warning
from credrank._options import flag
from credrank._types import Floats
from credrank.data import Data, Matches, count_ties, without_categories
from credrank.data.judging import (
    check_judges,
    in_camps,
    judged_by,
    judges_are_categories,
    marked,
    votes_by_judge,
    with_crowd_as_clusters,
    with_judges,
    with_usual_judges,
)
from credrank.data.limits import MAX_DENSE_PLAYERS, MAX_FITTED_GAMES
from credrank.data.seating import first_share, has_real_seats
from credrank.errors import InputError
from credrank.inference.approximation import Approximation
from credrank.inference.drift import strengths_change
from credrank.inference.grades import grades_mislead
from credrank.inference.identification import identify
from credrank.inference.judges import estimate_panel
from credrank.inference.seats import reason_for_seats
from credrank.inference.trust import guides_of
from credrank.model import periods
from credrank.model.design import Design, make_design
from credrank.model.matchmaking import follows_a_rating, hides_its_order
from credrank.model.overrides import check_known, of_scale
from credrank.model.panel import Panel
from credrank.model.spec import Spec, asked_by_priors, has_clusters, resolve
from credrank.model.terms.order import OrderEffect

# The value that leaves each setting to the data.
OPEN: dict[str, Any] = {
    "order_effect": None,
    "dynamic": None,
    "ties": "auto",
    "scale_prior": "auto",
    "judge": None,
}
_SUSPECT_SHARE = 0.9
_CHANGE = "The players' strengths clearly change over time"
_GRADES = "Some players' wins are larger or smaller than their share of the wins implies"


def resolved_design(
    data: Data,
    spec: Spec,
    features: pd.DataFrame | None = None,
    guides: Mapping[str, Floats] | None = None,
) -> Design:
    """Settle a spec with no effect that it does not ask for, and keep the columns that it uses."""
    spec = resolve(spec, data)
    if len(data.covariates) > len(used := spec.columns):
        # A saved fit is passed on, and should not carry columns that it never used.
        data = replace(
            cast(Matches, data), covariates={name: data.covariates[name] for name in used}
        )
    design = make_design(data, spec, features, guides=guides)
    if (games := design.likelihood.games.sum()) > MAX_FITTED_GAMES:
        raise InputError(
            f"The data has {games:.3g} games; the limit is {MAX_FITTED_GAMES:.0e}. Check that the "
            "counts are not ids or times."
        )
    return design


def choose(
    data: Data,
    spec: Spec,
    features: pd.DataFrame | None,
    approximate: Callable[[Design], Approximation],
    *,
    whole: Design | None = None,
) -> tuple[Design, Approximation]:
    """Settle a spec by what the data shows, and approximate the posterior of the result.

    A part of the data takes the guides of the `whole`, and may lack what a prior was given for.
    """
    spec = asked_by_priors(spec)
    guides, all_votes = whole.guides if whole else {}, None
    if whole is None:
        data, spec = _with_named_judges(data, spec)
    if whole is None and spec.trusted:
        all_votes, trusted = data, marked(data, spec.trusted)
        guides = guides_of(
            data, trusted, spec, partial(choose, features=None, approximate=approximate)
        )
        data = judged_by(data, trusted)
        spec = spec if has_clusters(data) else replace(spec, cluster=spec.cluster and None)
    open_to_judges = spec.judge is None and len(data.players) <= MAX_DENSE_PLAYERS
    usual = with_usual_judges(data) if open_to_judges and data.judges is None else None
    choices = {name: "" for name, value in OPEN.items() if getattr(spec, name) == value}
    if not usual:
        choices.pop("judge", None)
    design = resolved_design(data, spec, features, guides)
    if whole is None:
        _check_priors(design)
    if "scale_prior" in choices and not design.circuits.size and follows_a_rating(data):
        # Every game is then about even, and the scale could vanish however wide the field is.
        design = design.changed(scale_prior="inverse-gamma")
    if design.spec.dynamic:  # a period asks for it too
        choices.pop("dynamic", None)
    if "order_effect" in choices and (seats := _with_seats(design)):
        design = seats[0]
        choices["order_effect"] = (
            f"{seats[1]}, so the fit allows for home advantage or position bias; "
            f"{flag('order_effect', False)} leaves that out."
        )
    found = approximate(design)
    if "ties" in choices and grades_mislead(design, found):
        design = design.changed(ties="davidson" if count_ties(data) else "drop")
        choices["ties"] = (
            f"{_GRADES}, so the fit goes by who won; {flag('ties', 'ordinal')} uses the grades too."
        )
        found = approximate(design)
    if usual or data.judges is not None:
        design, found = _with_judges(design, found, usual, choices, approximate)
    may_change = (
        "dynamic" in choices and spec.engine in ("auto", "laplace") and not design.layout.inexact
    )
    if may_change and strengths_change(design, found) and periods.is_quick(data):
        design = design.changed(dynamic=True, period=periods.settled_period(data, None))
        choices["dynamic"] = (
            f"{_CHANGE}, so the fit follows them; {flag('dynamic', False)} averages over all dates."
        )
        found = approximate(design)
    return replace(design, choices=choices, all_votes=all_votes), found


def _with_named_judges(data: Data, spec: Spec) -> tuple[Data, Spec]:
    """Check the judges that the data has, and find those that the spec needs."""
    if spec.judge is False and not spec.trusted:
        return data if data.judges is None else replace(data, judges=None), spec
    if data.judges is None and (spec.judge or spec.trusted):
        data, column = with_judges(data, spec.trusted)
        spec = replace(spec, judge=column)
    if data.judges is None:
        return data, spec
    check_judges(data)
    return data, replace(spec, judge=spec.judge or True)


def _with_judges(
    design: Design,
    found: Approximation,
    usual: tuple[Data, str] | None,
    choices: dict[str, str],
    approximate: Callable[[Design], Approximation],
) -> tuple[Design, Approximation]:
    """Let the judges differ: those that were named, or a usual column's if they clearly do."""
    data, spec = design.data, design.spec
    data = replace(data, judges=usual[0].judges) if usual else data
    if spec.cluster is not False and spec.dependence == "auto":
        data = with_crowd_as_clusters(data)
    trial = design.on(data, Panel.alike(len(votes_by_judge(data))))
    if "order_effect" in choices and not spec.order_effect and has_real_seats(data):
        trial = _seated(trial) or trial  # judges' biases may cancel
    flat, near = trial, found
    if judges_are_categories(data):  # whose deviations would take up any sharpness
        flat = trial.on(without_categories(data), trial.layout.panel, category=None)
        near = approximate(flat)
    panel = estimate_panel(flat, near, if_clear=bool(usual))
    if panel is None or (usual and in_camps(data, panel.gains)):
        return replace(design, spec=replace(spec, judge=False)), found
    if usual:
        choices["judge"] = (
            f"The judges in {usual[1]!r} clearly differ, so the fit allows for each; "
            f"{flag('judge', False)} takes them as one."
        )
    design = trial.on(data, panel, judge=usual[1] if usual else spec.judge)
    return design, approximate(design)


def overruled(design: Design, found: Approximation) -> Iterator[Note]:
    """Warn of what the data shows and the model leaves out."""
    spec = design.spec
    left_out = not spec.order_effect and "order_effect" not in design.choices
    if left_out and (seats := _with_seats(design)):
        yield warning(
            "unmodelled-seats",
            f"{seats[1]}, and this fit takes any advantage as luck or skill. Allow for home "
            f"advantage or position bias with {flag('order_effect', True)}.",
        )
    if design.choices.get("order_effect") and (share := first_share(design.data)) > _SUSPECT_SHARE:
        yield warning(
            "winner-first",
            f"Side a wins {share:.0%} of the games, which the fit takes as a seat's advantage. "
            f"If the log mostly lists the winner first, give {flag('order_effect', False)}.",
        )
    if (panel := design.layout.panel) and in_camps(design.data, panel.gains):
        yield warning(
            "camps",
            "The judges may differ in taste and not in care, since many vote against the rest or "
            "there are few players. The ranking is then that of the larger camp alone; "
            f"{flag('judge', False)} lets all judges count alike.",
        )
    if "scale_prior" in design.choices and hides_its_order(design.data):
        yield warning(
            "hidden-order",
            "Opponents seem to be matched by a rating that follows their results, and the log does "
            "not show the order of play. The games then cannot support one order of the whole "
            "field, and the intervals are far too narrow. Give the games with dates, or in order.",
        )
    if "ties" not in design.choices and grades_mislead(design, found):
        yield warning(
            "misleading-grades",
            f"{_GRADES}, so this fit's win rates differ from the record. For those, fit with "
            f"{flag('ties', 'davidson')}.",
        )
    if strengths_change(design, found):
        yield warning(
            "missed-change",
            f"{_CHANGE}, and this fit averages over all dates. For today's ranking and for "
            f"forecasts, fit with {flag('dynamic', True)}.",
        )


def _with_seats(design: Design) -> tuple[Design, str] | None:
    """Add an order effect and say why, if one is needed and the games can separate it."""
    if not (reason := reason_for_seats(design.data, design.spec.dependence)):
        return None
    return (seated, reason) if (seated := _seated(design)) else None


def _seated(design: Design) -> Design | None:
    seated = design.changed(order_effect=True)
    place = seated.game_effects.index(OrderEffect.title)
    return None if identify(seated.likelihood).unmeasured[place] else seated


def _check_priors(design: Design) -> None:
    layout = design.layout
    check_known(design.spec.priors, [*layout.places, *(each.name for each in layout.learned)])
    if "circuit_scale" in design.spec.priors:  # even where it is of no use
        of_scale("circuit_scale", design.spec.priors["circuit_scale"])
    shifted = any(not term.is_local for term in layout.side_terms[1:])
    for name, stated in layout.stated.items():
        if stated.bounded and (design.corrected or (shifted and name == layout.strength.name)):
            cause = "the correction for dependence" if design.corrected else "the players' features"
            raise InputError(
                f"{stated.prior} has bounds, and {cause} would move {name!r} past them. Give it a "
                "prior without bounds."
            )
