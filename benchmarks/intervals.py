"""SWE-bench Verified from tensor to 95% intervals: each method's time, and its width."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.common import timed
from tests.studies.public_data import data_file
from tests.studies.worlds import bradley_terry

REFITS = 1000


def with_credrank(scores, refits):
    summary = cr.fit(scores, progress=False).summary().loc[list(map(str, range(len(scores))))]
    return summary[["mean", "hdi_low", "hdi_high"]].to_numpy().T


def evalica_fit(wins):
    import evalica

    a, b = np.nonzero(wins)
    winners, index = [evalica.Winner.X] * len(a), pd.Index(range(len(wins)))
    result = evalica.bradley_terry(
        a.tolist(), b.tolist(), winners, index=index, weights=wins[a, b].tolist()
    )
    return np.log(result.scores.sort_index().to_numpy())


def choix_fit(wins):
    import choix

    return choix.ilsr_pairwise_dense(wins)


def bootstrap(fit_table, scores, refits):
    """Resample questions, and refit the aggregated table each time."""
    rng, estimates = np.random.default_rng(0), []
    for picked in [slice(None), *rng.integers(scores.shape[1], size=(refits, scores.shape[1]))]:
        # A trace of a win for each pair keeps an agent that solved nothing from -infinity.
        trace = 0.01 * (1 - np.eye(len(scores)))
        strengths = fit_table(scores[:, picked] @ (1 - scores[:, picked]).T + trace)
        estimates.append(strengths - strengths.mean())
    return np.vstack([estimates[0], np.quantile(estimates[1:], [0.025, 0.975], axis=0)])


def elsewhere(python, method, scores, refits):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "scores.npy"), Path(folder, "result.npz")
        np.save(source, scores)
        script = Path(__file__).with_name("arena_peers.py")
        subprocess.run([python, script, method, str(refits), source, target], check=True)
        with np.load(target) as result:
            return float(result["seconds"]), result["estimates"]


def table(arena_python):
    scores = cr.read(data_file("swebench-verified.jsonl")).mean_scores
    truth = bradley_terry(scores @ (1 - scores).T)
    methods = {
        "credrank": partial(timed, with_credrank),
        "evalica, 1,000 question bootstraps": partial(timed, bootstrap, evalica_fit),
        "choix, 1,000 question bootstraps": partial(timed, bootstrap, choix_fit),
    }
    if arena_python:
        methods["arena-rank, sandwich on battles"] = partial(elsewhere, arena_python, "arena-rank")
        methods["arenakit, 1,000 item bootstraps"] = partial(elsewhere, arena_python, "arenakit")
    else:
        print("arena-rank and arenakit are left out: give --arena-python.", file=sys.stderr)
    with_credrank(scores[:5], 0)  # loads the libraries, as the peers' first refit does
    rows, ours = [], None
    for name, method in methods.items():
        took, (point, low, high) = method(scores, REFITS)
        ours = ours or took
        # The prior draws the weakest agents in, so the median gap is the one to compare.
        gap = np.median(np.abs(point - truth))
        if gap > 0.05:
            raise SystemExit(f"{name} differs from maximum likelihood by {gap:.2f}.")
        rows.append(
            {
                "Method": name,
                "Seconds": f"{took:.3g}",
                "Ratio": f"{took / ours:.1f}",
                "Median width": f"{np.median(high - low):.3f}",
                "Median gap from maximum likelihood": f"{gap:.3f}",
            }
        )
    return pd.DataFrame(rows)
