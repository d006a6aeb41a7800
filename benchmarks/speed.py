"""credrank beside its peers in one run: the times, their ratios, and whether the answers agree."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

import credrank as cr
from benchmarks.common import markdown, timed
from tests.studies.public_data import ROOT

FIELD = np.linspace(-1.5, 1.5, 100)


def row(work, ours, peer, theirs, ratio, target, agreement):
    return {
        "Work": work,
        "credrank": ours,
        "Peer": peer,
        "Peer's figure": theirs,
        "Ratio": f"{ratio:,.1f}",
        "Target": target,
        "Agreement": agreement,
    }


def seconds(value):
    return f"{1000 * value:.3g} ms" if value < 1 else f"{value:.3g} s"


def time_row(work, ours, peer, theirs, target, agreement):
    return row(work, seconds(ours), peer, seconds(theirs), theirs / ours, target, agreement)


def agree(ours, theirs, within):
    gap = np.max(np.abs(np.asarray(ours) - np.asarray(theirs)))
    if not gap <= within:
        raise SystemExit(f"The answers differ by {gap:g}, more than {within:g}.")
    return f"{gap:.1g}"


def agree_on_means(ours, theirs):
    """Compare two sets of (chain, draw, player) draws in units of their Monte Carlo error."""
    errors = [array_stats.mcse(np.moveaxis(each, -1, 0)) for each in (ours, theirs)]
    gaps = (ours.mean(axis=(0, 1)) - theirs.mean(axis=(0, 1))) / np.hypot(*errors)
    agree(gaps, 0, within=4.5)
    return f"means within {np.abs(gaps).max():.1f} Monte Carlo errors"


def updaters():
    import scorio.rank

    tensor = cr.simulate.responses(FIELD[::5], questions=30, trials=80, seed=0).scores.astype(int)
    for name, target in (("elo", 50), ("glicko", 100), ("trueskill", 1000)):
        ours, (_, scores) = timed(getattr(cr.rank, name), tensor, return_scores=True, repeats=9)
        theirs, (_, wanted) = timed(getattr(scorio.rank, name), tensor, return_scores=True)
        gap = agree(scores, wanted, within=1e-9)
        yield time_row(f"`{name}`, 20 x 30 x 80", ours, "scorio 0.2.2", theirs, target, gap)


def elo_on_matches():
    import evalica

    log = cr.simulate.matches(FIELD, games=1_000_000, tie_odds=0.5, seed=0)
    names = np.array([f"model-{name}" for name in log.players], dtype=object)
    labels = np.array(["model_b", "tie", "model_a"], dtype=object)
    frame = pd.DataFrame(
        {"model_a": names[log.a], "model_b": names[log.b], "winner": labels[log.outcome + 1]}
    )
    # evalica gets the plain lists that it is quickest on, made before its clock starts.
    kinds = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    lists = frame.model_a.tolist(), frame.model_b.tolist(), [kinds[w] for w in frame.winner]
    ours, table = timed(lambda: cr.elo(frame, K=4, initial_rating=1000).summary(), repeats=5)
    theirs, result = timed(evalica.elo, *lists, repeats=5)
    gap = agree(table["rating"], result.scores[table.index], within=1e-6)
    yield time_row("Elo, a million matches in a frame", ours, "evalica", theirs, 1, gap)


def posterior():
    import nutpie
    import pymc as pm

    log = cr.simulate.matches(FIELD, games=200_000, seed=0)
    with pm.Model() as model:
        strength = pm.Normal("strength", 0, 1, shape=len(FIELD))
        pm.Bernoulli("won", logit_p=strength[log.a] - strength[log.b], observed=log.outcome > 0)
    compiled = nutpie.compile_pymc_model(model)  # before its clock starts
    settings = {"chains": 2, "tune": 400, "draws": 1000, "seed": 0}
    theirs, trace = timed(nutpie.sample, compiled, progress_bar=False, **settings)
    ours, fit = timed(cr.fit, log, prior_sd=1, repeats=3, **settings)
    raw = trace.posterior["strength"].values
    draws = fit.idata.posterior["strength"].values, raw - raw.mean(axis=-1, keepdims=True)
    rates = [
        array_stats.ess(np.moveaxis(each, -1, 0)).min() / took
        for each, took in zip(draws, (ours, theirs), strict=True)
    ]
    yield row(
        "Smallest bulk ESS a second, 100 players, 200,000 games",
        f"{rates[0]:,.0f}",
        "PyMC and nutpie, a Bernoulli a game",
        f"{rates[1]:,.1f}",
        rates[0] / rates[1],
        50,
        agree_on_means(*draws),
    )


def first_fit():
    def in_new_process(who, seed):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "result.npz")
            command = [sys.executable, "-m", "benchmarks.first_fit", who, str(seed), path]
            subprocess.run(command, check=True, cwd=ROOT, capture_output=True)
            with np.load(path) as result:
                return float(result["seconds"]), result["draws"]

    # The first data set warms each disk cache, and the second is timed.
    (ours, draws), (theirs, wanted) = (
        [in_new_process(who, seed) for seed in (0, 1)][-1] for who in ("credrank", "pymc")
    )
    work, peer = "First fit in a new process, 20 players", "`pm.sample` with nutpie, Binomial"
    yield time_row(work, ours, peer, theirs, 3, agree_on_means(draws, wanted))


def start_up():
    commands = (
        [Path(sys.executable).with_name("credrank"), "--help"],
        [sys.executable, "-c", "import pandas"],
    )
    ours, theirs = (
        timed(subprocess.run, command, check=True, capture_output=True, repeats=9)[0]
        for command in commands
    )
    yield time_row("`credrank --help`", ours, "`import pandas`", theirs, 1, "")


PARTS = {each.__name__: each for each in (updaters, elo_on_matches, posterior, first_fit, start_up)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "intervals"])
    parser.add_argument("--arena-python", help="a Python with arena-rank and arenakit installed")
    arguments = parser.parse_args()
    chosen = arguments.only or [*PARTS, "intervals"]
    if rows := [each for name in chosen if name in PARTS for each in PARTS[name]()]:
        print(markdown(pd.DataFrame(rows)), end="\n\n", flush=True)
    if "intervals" in chosen:
        from benchmarks.intervals import table

        print(markdown(table(arguments.arena_python)))


if __name__ == "__main__":
    main()
