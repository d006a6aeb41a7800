"""Draws from a user's own model: their checks, and what they record of `credrank.observe`."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from credrank._display import listed
from credrank._types import Floats
from credrank.data import Data, from_responses, without_categories
from credrank.data.labels import as_names, positions_of
from credrank.data.limits import check_players
from credrank.errors import InputError
from credrank.inference.choices import resolved_design
from credrank.model.families import FAMILIES
from credrank.model.observations import OBSERVED_PLAYER, POSITIONS, Observations
from credrank.model.spec import Spec
from credrank.model.terms import covariates
from credrank.model.terms.order import OrderEffect
from credrank.model.variables import DRAWS
from credrank.results.context import Context

# R-hat splits each chain in two and needs a spread within each half.
_FEWEST_DRAWS = 4


def import_draws(idata: Any, var: str, data: Data | None) -> tuple[xr.Dataset, Context]:
    """Return centred strengths and their level, in the order of the data's players."""
    players, chains = _strengths(idata, var, data)
    stats = _group(idata, "sample_stats")
    context = Context(divergences=int(stats["diverging"].sum()) if "diverging" in stats else None)
    if _group_of_draws(idata) == "prior":  # which have seen no game
        context = Context(observed=False, of_prior=True)
    elif data is not None:
        context = _with_games(context, idata, without_categories(data))
    played = context.design.likelihood.active if context.design else True
    level = chains.mean(axis=-1, where=played)
    variables = {
        "strength": ((*DRAWS, "player"), chains - level[..., None]),
        "level": (DRAWS, level),
    }
    return xr.Dataset(variables, {"player": np.array(players, object)}), context


def _group_of_draws(idata: Any) -> str:
    return "prior" if hasattr(idata, "prior") and not hasattr(idata, "posterior") else "posterior"


def _group(idata: Any, name: str) -> xr.Dataset:
    """Return a group, or an empty one, without the prefixes that a named model gives variables."""
    group = getattr(idata, name, xr.Dataset())
    return xr.Dataset({str(key).rpartition("::")[2]: each for key, each in group.data_vars.items()})


def _strengths(idata: Any, var: str, data: Data | None) -> tuple[tuple[str, ...], Floats]:
    if not hasattr(idata, group := _group_of_draws(idata)):
        raise InputError(
            "from_idata needs all that pm.sample returns, with a posterior group inside, and this "
            f"{type(idata).__name__} has none."
        )
    if not isinstance(var, str) or var not in idata[group].data_vars:
        have = listed(idata[group].data_vars, 20)
        raise InputError(
            f"The {group} has no variable {var!r}; it has {have}. "
            "Name the strengths with var=, and wrap an expression in pm.Deterministic to keep it."
        )
    draws = idata[group][var]
    others = [dim for dim in draws.dims if dim not in DRAWS]
    if draws.ndim != 3 or len(others) != 1:
        raise InputError(
            f"{var!r} has the dimensions {listed(draws.dims)}; strengths need chain, draw and one "
            "for the players. Average over any other first, and select a chain as chain=[0]."
        )
    (dim,) = others
    chains = draws.transpose(*DRAWS, dim).values
    if chains.shape[1] < _FEWEST_DRAWS or not len(chains):
        raise InputError(f"{var!r} needs at least {_FEWEST_DRAWS} draws in each chain.")
    if chains.dtype.kind not in "fiu" or not np.isfinite(chains).all():
        raise InputError(f"Every draw of {var!r} must be a finite number.")
    check_players(chains.shape[-1])
    players = _players(draws[dim], _group(idata, "constant_data").get(POSITIONS), data)
    if data is None:
        return players, chains.astype(np.float64)
    places = positions_of(data.players, players, f"{var!r}")
    if others := sorted({*players} - {*data.players}):
        raise InputError(
            f"The data has no player {listed(others)}. Leave them out with "
            f"idata.sel({dim}=list(data.players)), or read the data with players= to rank them too."
        )
    return data.players, chains[..., places].astype(np.float64)


def _players(
    labels: xr.DataArray, record: xr.DataArray | None, data: Data | None
) -> tuple[str, ...]:
    """Name the strengths: by their labels, as `credrank.observe` took them, or as the data does."""
    names = as_names(labels.values, None, "player")
    if labels.dtype.kind not in "iu" or not np.array_equal(labels, range(len(names))):
        return names
    # These may be ArviZ's numbers for a dimension that had no labels.
    if record is not None and len(record) == len(names):
        return as_names(record[OBSERVED_PLAYER].values[np.argsort(record.values)], None, "player")
    if data is None:
        return names
    if len(names) != len(data.players):
        raise InputError(
            f"There are {len(names):,} strengths, and the data has {len(data.players):,} players."
        )
    if names != data.players and set(names) == set(data.players):
        raise InputError(
            "The strengths are numbered from 0, and so are the players, in another order. Label "
            "them with text, as in pm.Model(coords={'player': data.players})."
        )
    return data.players


def _with_games(context: Context, idata: Any, data: Data) -> Context:
    """Find the settings under which `credrank.observe` gives the wins that the model observed."""
    constants, observed = _group(idata, "constant_data"), _group(idata, "observed_data")
    weighted = "likelihood_weight" in constants
    spec = Spec(
        circuits=False,
        dependence="auto" if weighted else "independent",
        order_effect=OrderEffect.input_name in constants,
        covariates=tuple(
            constants[covariates.DIMENSION].values if covariates.DIMENSION in constants.dims else ()
        ),
    )
    families = ["auto"] if from_responses(data) else ["auto", *FAMILIES]
    for ties in families if "wins" in observed else []:
        try:
            design = resolved_design(data, replace(spec, ties=ties))
        except InputError:  # the model had effects that this data cannot support
            break
        if _same_games(Observations.of(design), constants, observed):
            weight = constants["likelihood_weight"].values.item() if weighted else 1.0
            return replace(context, design=design, likelihood_weight=weight)
    design = resolved_design(
        data, Spec(circuits=False, dependence="independent" if data.weights is None else "auto")
    )
    return replace(context, design=design, observed=False)


def _same_games(rows: Observations, constants: xr.Dataset, observed: xr.Dataset) -> bool:
    recorded = {**constants.data_vars, **observed.data_vars}
    wanted = {**rows.constant_data().data_vars, **rows.observed_data().data_vars}
    return all(np.array_equal(each, recorded.get(name, ())) for name, each in wanted.items())
