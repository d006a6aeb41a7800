"""How each method's ranks approach its final ones as results are added."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from credrank._types import Floats
from credrank.comparison.agreement import correlation
from credrank.comparison.settings import asked_settings, completed
from credrank.comparison.workload import games_to_play
from credrank.data import Data, Responses, WinTable
from credrank.data.limits import MAX_CELLS
from credrank.inference.laplace import Laplace
from credrank.model.rows import aggregate
from credrank.results.fit import Fit
from credrank.sequential.runner import finish, start

_SHARES = np.array([1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1])
_MOST_GAMES = 10**8  # for the updaters, which play them about three times over


def settling_table(fit: Fit) -> pd.DataFrame:
    """Rank growing parts of the data: in the order of any dates, and else at random."""
    design, found, rng = fit.design, fit.run.approximation, np.random.default_rng(fit.seed)
    data, played, rows = design.data, design.likelihood.active, []
    asked = asked_settings(None) if games_to_play(data) <= _MOST_GAMES else {}
    settings = [(name, completed(name, own, data, design.family)) for name, own in asked.items()]

    def ratings(part: Data) -> dict[str, Floats]:
        likelihood = aggregate(part, design.layout, design.family, design.corrected)[0]
        laplace = Laplace(likelihood.weighted(found.weights), found.mode, found.scales, rough=True)
        finals = finish(start(part, settings, seed=fit.seed), progress=False)
        return {"posterior": design.layout.strength_map @ laplace.move({}).mode} | {
            name: final[0] for name, final in zip(asked, finals, strict=True)
        }

    for added, parts in (
        (f"{data.unit}s", _more_results(data, rng)),
        ("trials", _more_trials(data, rng)),
    ):
        steps = {count: ratings(part) for count, part in parts}
        for count, step in steps.items():
            for method, values in step.items():
                now, final = (
                    stats.rankdata(-v[played]) for v in (values, steps[max(steps)][method])
                )
                tau, distance = (
                    correlation(stats.kendalltau, now, final),
                    np.abs(now - final).mean(),
                )
                rows.append((added, count, method, tau, distance))
    return pd.DataFrame(rows, columns=["added", "count", "method", "kendall_tau", "rank_error"])


def _more_results(data: Data, rng: np.random.Generator) -> Iterator[tuple[int, Data]]:
    if isinstance(data, WinTable):
        yield from _more_counts(data, rng)
        return
    order = rng.permutation(data.row_count)
    if data.dates is not None:
        order = np.argsort(data.dates, kind="stable")
    elif data.clusters is not None:  # a cluster's results arrive together
        places = rng.permutation(data.clusters.max() + 1)[data.clusters]
        order = order[np.argsort(places[order], kind="stable")]
    if data.weights is not None:
        order = order[data.weights[order] > 0]
    if isinstance(data, Responses):
        order = order[data.trials.sum(axis=0)[order] > 0]
    for count in np.unique(np.ceil(_SHARES * len(order)).astype(int)):
        yield int(count), data.take(order[:count])


def _more_counts(data: WinTable, rng: np.random.Generator) -> Iterator[tuple[int, Data]]:
    """Thin the counts step by step, from the whole down."""
    names = ["wins_a", "wins_b", "tied"]
    counts: Any = np.array([getattr(data, name) for name in names])
    parts = [(round(counts.sum()), data)]
    for kept in (_SHARES[:-1] / _SHARES[1:])[::-1]:
        counts = rng.binomial(np.round(counts).astype(np.int64), kept)
        fields: dict[str, Any] = dict(zip(names, counts * 1.0, strict=True))
        if data.tied_wrong is not None:
            fields["tied_wrong"] = data.tied_wrong * fields["tied"] / data.tied.clip(1e-9)
        parts += [(int(counts.sum()), replace(data, **fields))] if counts.any() else []
    yield from parts[::-1]


def _more_trials(data: Data, rng: np.random.Generator) -> Iterator[tuple[int, Data]]:
    if not isinstance(data, Responses) or (most := int(data.trials.max())) == 1:
        return
    if (every := data.scores) is None:
        if most * data.trials.size > MAX_CELLS / 10 or (data.successes % 1).any():
            return
        # Counts have no order, so deal them out in a random one.
        places = np.arange(most)
        asked = places < data.trials[..., None]
        order = (rng.random(asked.shape) - asked).argsort()
        every = np.where(asked, order < data.successes[..., None], np.nan)
    for count in np.unique(np.ceil(_SHARES * every.shape[2]).astype(int)):
        if (seen := ~np.isnan(scores := every[..., :count])).any():
            sums = scores.sum(axis=2, where=seen)
            yield int(count), replace(data, scores=scores, successes=sums, trials=seen.sum(axis=2))
