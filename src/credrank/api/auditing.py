"""Whether a benchmark can carry its ranking."""

from typing import TYPE_CHECKING, Any

from credrank._keywords import check_keywords, keywords_of
from credrank.api.fitting import as_ranking, fit
from credrank.errors import InputError, check_count

if TYPE_CHECKING:
    from credrank.auditing.result import Audit


@check_keywords(keywords_of(fit))
def audit(
    source: Any, *, top: int = 10, progress: bool | None = None, **fit_keywords: Any
) -> "Audit":
    """Look for suspect questions and players, and tell how firm the ranking is.

    Parameters
    ----------
    source : Fit, a saved fit, or anything that `credrank.fit` takes
        Data is fitted first.
    top : int
        How many players count as the leaders, for reliability and fragility.
    progress : bool, optional
        As in `credrank.fit`.
    **fit_keywords
        Passed to `credrank.fit`.

    Returns
    -------
    Audit
        Print it for the findings in plain sentences.
    """
    from credrank.auditing.result import Audit
    from credrank.results.fit import Fit

    top = check_count("top", top, at_least=2)
    if not isinstance(fitted := as_ranking(source, progress, fit_keywords), Fit):
        raise InputError(
            "An audit refits the model, and so takes a whole fit by credrank or its data. For a "
            "part of the data, use data.select."
        )
    return Audit(fitted, top)
