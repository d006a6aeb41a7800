"""Draws from a user's own model: their checks, and what they record of `credrank.observe`."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from credrank._display import listed
from credrank._notes import warning
from credrank._types import Floats
from credrank.data import Data, from_responses, without_categories
from credrank.data.labels import as_names, as_text, positions_of
from credrank.data.limits import MAX_RESHAPED, check_players
from credrank.errors import InputError
from credrank.inference.choices import resolved_design
from credrank.inference.own_correction import CHANGE, WEIGHT, reshaped
from credrank.inference.run import repeatable
from credrank.model.design import Design
from credrank.model.families import FAMILIES
from credrank.model.games import GAME_CATEGORY
from credrank.model.observations import POSITIONS, SHARES, VECTOR, Observations
from credrank.model.spec import Spec
from credrank.model.terms import covariates
from credrank.model.terms.order import OrderEffect
from credrank.model.variables import DRAWS, labelled, reported_dims, reported_values
from credrank.results.context import Context

# R-hat splits each chain in two and needs a spread within each half.
_FEWEST_DRAWS = 4


class _Record(NamedTuple):
    """What one call of `credrank.observe` left, under its plain names."""

    constants: xr.Dataset
    observed: xr.Dataset
    draws: xr.Dataset


def import_draws(idata: Any, var: str, data: Data | None) -> tuple[xr.Dataset, Context]:
    """Return centred strengths and their level, in the order of the data's players."""
    draws, records = _variable(idata, var), _records(idata)
    stats = getattr(idata, "sample_stats", xr.Dataset())
    context = Context(divergences=int(stats["diverging"].sum()) if "diverging" in stats else None)
    record = records[0]
    if _group_of_draws(idata) == "prior":  # which have seen no game
        context = Context(observed=False, of_prior=True)
    elif data is not None:
        context, record = _with_games(context, records, data)
    if data is not None and SHARES in record.constants:
        names = record.constants[SHARES].to_series().index
        if picked := [
            str(c.item()) for c in draws.coords.values() if not c.ndim and c.item() in names
        ]:
            raise InputError(
                f"The draws are those of {picked[0]!r}, and the data is of every category. For one "
                "category's ranking, leave out data=."
            )
    players, chains = _strengths(
        _overall(draws, [record, *records]), record, data, len(records) > 1
    )
    if not context.of_prior:
        chains, context = _corrected(chains, context, records, record)
    played = context.design.likelihood.active if context.design else True
    level = chains.mean(axis=-1, where=played)
    variables = {
        "strength": ((*DRAWS, "player"), np.ascontiguousarray(chains - level[..., None])),
        "level": (DRAWS, level),
    }
    return xr.Dataset(variables, {"player": np.array(players, object)}), context


def _corrected(
    chains: Floats, context: Context, records: list[_Record], record: _Record
) -> tuple[Floats, Context]:
    """Reshape the strengths, and keep the draws of the terms that the games depend on."""

    def vectors(of: _Record) -> Floats:
        return of.draws[VECTOR].transpose(*DRAWS, ...).values.reshape(len(wanted[0]), -1)

    design, wanted = context.observed_design, [chains.reshape(-1, chains.shape[-1])]
    if design and VECTOR in record.draws:
        wanted.append(vectors(record))
    weighted = [each for each in records if {WEIGHT, POSITIONS} <= {*each.constants}]
    ready = [each for each in weighted if CHANGE in each.constants and VECTOR in each.draws]
    if ready:
        with repeatable():
            constants = [{str(n): v.values for n, v in each.constants.items()} for each in ready]
            wanted = reshaped([vectors(each) for each in ready], constants, wanted)
    if len(ready) < len(weighted):
        said = (
            "The draws have the likelihood's weight, but not the rest of the correction, so some "
            f"intervals are too narrow. That needs the variable {VECTOR!r} in the draws, and at "
            f"most {MAX_RESHAPED:,} strengths."
        )
        context = replace(context, cautions=[warning("weight-only", said)])
    chains, *own = (each.reshape(*chains.shape[:2], -1) for each in wanted)
    terms = _named(design, own[0]) if design and own else None
    return chains, replace(context, reshaped=bool(ready), observed_draws=terms)


def _named(design: Design, vectors: Floats) -> xr.Dataset:
    """Name the terms as a fit does. A newcomer is taken to vary as the field's values do."""
    layout, values = design.layout, reported_values(design, vectors)
    for each in layout.learned:
        values[each.name] = values[each.term.name].std(axis=-1, where=design.likelihood.active)
    return labelled(layout, values | {"level": 0 * values["level"]}, reported_dims(layout))


def _group_of_draws(idata: Any) -> str:
    return "prior" if hasattr(idata, "prior") and not hasattr(idata, "posterior") else "posterior"


def _records(idata: Any) -> list[_Record]:
    """Tell the data sets apart by the prefixes that named models give variables."""
    names = "constant_data", "observed_data", _group_of_draws(idata)
    groups = [getattr(idata, name, xr.Dataset()).data_vars for name in names]

    def under(prefix: str, group: Any) -> xr.Dataset:
        parts = {key: str(key).rpartition("::") for key in group}
        return xr.Dataset({own[2]: group[key] for key, own in parts.items() if own[0] == prefix})

    found = [str(key).rpartition("::") for key in groups[0]]
    prefixes = [prefix for prefix, _, name in found if name == POSITIONS] or [""]
    return [_Record(*(under(prefix, group) for group in groups)) for prefix in prefixes]


def _variable(idata: Any, var: str) -> xr.DataArray:
    if not hasattr(idata, group := _group_of_draws(idata)):
        raise InputError(
            "from_idata needs all that pm.sample returns, with a posterior group inside, and this "
            f"{type(idata).__name__} has none."
        )
    if not isinstance(var, str) or var not in (found := getattr(idata, group)).data_vars:
        have = listed(getattr(idata, group).data_vars, 20)
        raise InputError(
            f"The {group} has no variable {var!r}; it has {have}. "
            "Name the strengths with var=, and wrap an expression in pm.Deterministic to keep it."
        )
    return found[var]


def _overall(draws: xr.DataArray, records: list[_Record]) -> xr.DataArray:
    """Average strengths by category, if the model observed such."""
    found = [record.constants[SHARES] for record in records if SHARES in record.constants]
    if draws.ndim != 4 or not found:
        return draws
    shares = found[0].to_series()
    dims = [dim for dim in draws.dims if dim not in DRAWS]
    for dim in dims:
        if {*shares.index} <= {*(labels := list(map(as_text, draws[dim].values)))}:
            weights = xr.DataArray(shares.reindex(labels, fill_value=0).values, dims=[dim])
            return draws.weighted(weights).sum([dim], skipna=False).rename(draws.name)
    return draws


def _strengths(
    draws: xr.DataArray, record: _Record, data: Data | None, one_of_several: bool
) -> tuple[tuple[str, ...], Floats]:
    var = str(draws.name)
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
    players = _players(draws[dim], record.constants.get(POSITIONS), data)
    if data is None:
        return players, chains.astype(np.float64)
    places = positions_of(data.players, players, f"{var!r}")
    if not one_of_several and (extra := sorted({*players} - {*data.players})):
        raise InputError(
            f"The data has no player {listed(extra)}. Leave them out with "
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
        return as_names(record[record.dims[0]].values[np.argsort(record.values)], None, "player")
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


def _with_games(context: Context, records: list[_Record], data: Data) -> tuple[Context, _Record]:
    """Find the record of this data, and the design that it was made from."""
    for record in records:
        if design := _observed_design(record, data):
            weight = float(np.mean(record.constants.get(WEIGHT, 1)))
            return replace(context, design=design, likelihood_weight=weight), record
    spec = Spec(circuits=False, dependence="independent" if data.weights is None else "auto")
    design = resolved_design(without_categories(data), spec)
    return replace(context, design=design, observed=False), records[0]


def _observed_design(record: _Record, data: Data) -> Design | None:
    """Find the settings under which `credrank.observe` gives the wins that the model observed."""
    constants, columns = record.constants, record.constants.get(covariates.Covariates.input_name)
    spec = Spec(
        circuits=False,
        dependence="auto" if WEIGHT in constants else "independent",
        order_effect=OrderEffect.input_name in constants,
        covariates=() if columns is None else tuple(columns[columns.dims[-1]].values),
    )
    data = data if GAME_CATEGORY in constants else without_categories(data)
    families = ["auto"] if from_responses(data) else ["auto", *FAMILIES]
    for ties in families if "wins" in record.observed else []:
        try:
            design = resolved_design(data, replace(spec, ties=ties))
        except InputError:  # the model had effects that this data cannot support
            break
        if _same_games(Observations.of(design), constants, record.observed):
            return design
    return None


def _same_games(rows: Observations, constants: xr.Dataset, observed: xr.Dataset) -> bool:
    recorded = {**constants.data_vars, **observed.data_vars}
    wanted = {**rows.constant_data().data_vars, **rows.observed_data().data_vars}
    return all(np.array_equal(each, recorded.get(name, ())) for name, each in wanted.items())
