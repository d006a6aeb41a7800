"""A candidate against a baseline."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from credrank._keywords import check_keywords
from credrank.api.fitting import data_behind, is_saved_fit, load
from credrank.errors import InputError, check_number, check_probability
from credrank.readers.options import KEYWORDS

if TYPE_CHECKING:
    from credrank.decisions.difference import Diff


@check_keywords(KEYWORDS)
def diff(
    source: Any,
    other: Any = None,
    *,
    baseline: object = None,
    candidate: object = None,
    margin: float = 0.01,
    prob: float = 0.95,
    anytime: bool = False,
    order_effect: bool = True,
    trusted: Sequence[str] | str | None = None,
    **read_keywords: Any,
) -> "Diff":
    """Tell whether a candidate is better than a baseline, question by question.

    Other models in the data never change the result, and nothing is sampled.

    Parameters
    ----------
    source : path, DataFrame, data or Fit
        Anything that `credrank.read` takes. With `other`, the baseline's results.
    other : path, DataFrame or data, optional
        The candidate's results. Both inputs may name the same model, or none. Each may also be
        one model's scores: a mapping or Series by question, or a list in the same order.
    baseline, candidate : str, optional
        The models to compare, where an input holds several.
    margin : float, default 0.01
        The largest difference that does not matter, in score units: 0.01 is one point. With
        ``better=``, and for games, these are shares of the wins.
    prob : float
        The interval's mass.
    anytime : bool, default False
        Give an interval and a verdict that stay valid however often you look, so that you may
        stop at the first verdict. Questions must come in a random order.
    order_effect : bool, default True
        Where one of the two was mostly first or at home, let both seats count equally.
    trusted : str or sequence of str, optional
        The judges whose verdict is wanted. The others help as far as they agree with them on the
        prompts that both judged. Given a fit, it is by default the fit's.
    **read_keywords
        Passed to `credrank.read`, such as ``cluster=``, ``category=`` or ``missing="wrong"``.

    Returns
    -------
    Diff

    Examples
    --------
    >>> diff("old.csv", "new.csv").verdict  # doctest: +SKIP
    >>> diff("results.csv", baseline="v1", candidate="v2").summary()  # doctest: +SKIP
    """
    from credrank.decisions.difference import Diff
    from credrank.readers.sides import read_sides

    margin, prob = check_number("margin", margin, at_least=0), check_probability("prob", prob)
    if margin >= 1:
        raise InputError(f"margin is in score units, so {margin:g} points are {margin / 100:g}.")
    for name, value in (("anytime", anytime), ("order_effect", order_effect)):
        if value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}.")
    source = load(source) if is_saved_fit(source) else source
    if trusted is None and (design := getattr(source, "design", None)) and design.all_votes:
        trusted = design.spec.trusted
    sources = [data_behind(each) for each in ([source] if other is None else [source, other])]
    data, sides = read_sides(sources, (baseline, candidate), read_keywords)
    return Diff(
        data,
        sides,
        margin=margin,
        prob=prob,
        anytime=bool(anytime),
        order_effect=bool(order_effect),
        trusted=[] if trusted is None else list(np.atleast_1d(np.array(trusted, object))),
    )
