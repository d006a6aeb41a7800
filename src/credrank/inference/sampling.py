"""NUTS by nutpie, on a compiled density."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import pyarrow

from credrank._progress import bars_wanted
from credrank._quiet import quiet_imports
from credrank.data.limits import MAX_KEPT_VALUES
from credrank.model.design import Design
from credrank.uncertainty.mixing import r_hat_and_ess

# A run that diverges is repeated with smaller steps.
TARGET_ACCEPT = (0.8, 0.95, 0.99)
# Many cells make a posterior that is nearly normal, where longer steps are the more efficient.
MANY_CELLS, BOLD_ACCEPT = 300, 0.65
# Rows and parameters times iterations past which a fit takes a second or more.
LONG_WORK = 100_000_000
# A full run that leaves too few effective draws is repeated at greater length, and thinned.
_FULL_RUN, _FEW_DRAWS, _THINNING = 4000, 400, 4
_STATS = {
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "depth": "tree_depth",
    "mean_tree_accept": "acceptance_rate",
}


def sample(
    model: Any, design: Design, seed: int, progress: bool | None
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Return the draws, the sampler's statistics, and the settings that it ended with."""
    spec, layout = design.spec, design.layout
    draws = cast(int, spec.draws)  # a design's spec is resolved
    if progress is None:
        size = len(design.likelihood) + 50 * layout.size
        progress = bars_wanted(None) and size * spec.chains * (spec.tune + draws) > LONG_WORK
    options = {"tune": spec.tune, "chains": spec.chains, "seed": seed, "progress_bar": progress}
    bold = bool(layout.local_terms) and layout.size > MANY_CELLS
    targets = (BOLD_ACCEPT, *TARGET_ACCEPT)[1 - bold :]
    values, statistics, about = _until_smooth(model, targets, draws, 1, **options)
    mixing = (r_hat_and_ess(each.reshape(*each.shape[:2], -1))[1] for each in values.values())
    affordable = _THINNING * spec.chains * draws * layout.size <= MAX_KEPT_VALUES / 4
    if (
        affordable
        and spec.chains * draws >= _FULL_RUN
        and min(each.min() for each in mixing) < _FEW_DRAWS
    ):
        # A longer run reaches corners that the first did not, so it may need smaller steps.
        targets = targets[targets.index(about["target_accept"]) :]
        values, statistics, about = _until_smooth(model, targets, draws, _THINNING, **options)
    named = {new: statistics[old] for old, new in _STATS.items()}
    return values, named, about


def _until_smooth(
    model: Any, targets: Iterable[float], draws: int, thinning: int, **options: Any
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Return the first run that does not diverge, or else the last, and its settings."""
    for target in targets:
        run = _run(model, draws=thinning * draws, target_accept=target, **options)
        if not (diverging := run[1]["diverging"]).any():
            break
    values, statistics = ({name: each[name][:, ::thinning] for name in each} for each in run)
    statistics["diverging"] = diverging.reshape(-1, draws, thinning).any(axis=-1)
    return values, statistics, {"target_accept": target, "thinning": thinning}


def _run(model: Any, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the draws and the statistics as arrays, which is quicker than through ArviZ."""
    with quiet_imports():
        import nutpie

    # A blocking call would answer Ctrl-C with the draws so far, as if they were a whole run.
    sampler = nutpie.sample(model, blocking=False, return_raw_trace=True, **options)
    try:
        draws, statistics = sampler.wait().get_arrow_trace()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    kept = options["draws"]
    return _arrays(draws, draws[0].column_names, kept), _arrays(statistics, _STATS, kept)


def _arrays(chains: list[Any], names: Iterable[str], kept: int) -> dict[str, Any]:
    """Join some columns of each chain's record batch, without the tuning steps."""

    def column(chain: Any, name: str) -> Any:
        cells = chain.slice(chain.num_rows - kept, kept).column(name)
        shape = cells.field.metadata.get(b"shape", b"").split(b",")
        values = pyarrow.array(cells)
        flat = values.flatten() if hasattr(values, "flatten") else values
        return flat.to_numpy(zero_copy_only=False).reshape(kept, *map(int, filter(None, shape)))

    return {name: np.stack([column(chain, name) for chain in chains]) for name in names}
