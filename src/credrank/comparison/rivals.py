"""Further fits of the same data, which a comparison sets beside its first."""

from collections.abc import Collection, Mapping

from credrank._display import listed
from credrank.data.labels import as_names
from credrank.errors import InputError
from credrank.inference.run import fingerprint
from credrank.results.fit import Fit

_COLUMNS = "mean", "hdi_low", "hdi_high", "rank", "posterior"


def named_fits(fits: Mapping[object, object], updaters: Collection[str]) -> dict[str, Fit]:
    """Check that these are whole fits of one data set, under names that no column has."""
    found: dict[str, Fit] = {}
    for name, fit in zip(as_names(list(fits), None, "fit"), fits.values(), strict=True):
        if not isinstance(fit, Fit):
            raise InputError(f"{name!r} must be a fit by credrank.fit, not a {type(fit).__name__}.")
        stem = name.removesuffix("_rank")
        taken = stem.removesuffix("_tuned").removesuffix("_sd") in updaters or name in _COLUMNS
        if taken or (stem != name and stem in fits):
            raise InputError(
                f"A comparison has a column or a row {name!r} of its own. Rename that fit."
            )
        found[name] = fit
    if len({fingerprint(fit.data, labels=False) for fit in found.values()}) > 1:
        sizes = [f"{name}: {fit.data.describe()}" for name, fit in found.items()]
        raise InputError(
            f"The fits are of different data, so they cannot be paired ({listed(sizes, 3)}). "
            "Fit each model to the same results, with the same players and weights."
        )
    return found
