"""Dynamic fits: the coverage of their bands, their cost when nothing changes, and their time.

python -m benchmarks.drift [--only coverage|steady|engines|speed] [--repeats N] [--world TEXT]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.common import markdown, peak_memory
from benchmarks.holdout import FOOTBALL
from tests.studies import drift_worlds as worlds
from tests.studies.drift_worlds import held
from tests.studies.public_data import data_file

CHANGES = {
    "Form that fades, as in the model": (worlds.fading, {}),
    "A random walk": (worlds.walk, {}),
    "Smooth careers": (worlds.careers, {}),
    "Sudden jumps": (worlds.jumps, {}),
    "Form that fades, 100 players, most with few games": (
        worlds.fading,
        {"players": 100, "uneven": True},
    ),
    "No change": (worlds.steady, {}),
}
QUICK = {"chains": 1, "draws": 1000, "progress": False}


def with_error(values, layout="{:.1%} ± {:.1%}"):
    return layout.format(np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values)))


def coverage(repeats, only=""):
    rows = []
    for place, (name, (change, shape)) in enumerate(CHANGES.items()):
        if only not in name:
            continue
        found = []
        for repeat in range(repeats):
            league = worlds.league(change, np.random.default_rng([place, repeat]), **shape)
            fit = cr.fit(league.matches, dynamic=True, order_effect=True, **QUICK)
            history = fit.history()
            inside = held(league, history)
            found.append([inside.mean(), inside[history["date"] == history["date"].max()].mean()])
        bands, last = np.transpose(found)
        rows.append(
            {"Strengths": name, "All dates": with_error(bands), "The last date": with_error(last)}
        )
        print(rows[-1], flush=True)
    return pd.DataFrame(rows)


def steady(repeats):
    """Score the last tenth by the true chances, which takes the luck out of the difference."""
    rows = []
    for players, games in ((20, 400), (20, 3000)):
        losses, alarms = [], 0
        for repeat in range(repeats):
            rng = np.random.default_rng([games, repeat])
            league = worlds.league(worlds.steady, rng, players=players, games=games)
            data = league.matches.select(until="2008")
            a, b = np.nonzero(~np.eye(players, dtype=bool))
            names = np.array(data.players)
            fixtures = pd.DataFrame({"a": names[a], "b": names[b], "date": "2009-07-01"})
            truth = 1 / (1 + np.exp(league.paths[0, b] - league.paths[0, a] - 0.3))
            static, dynamic = (
                cr.fit(data, dynamic=each, order_effect=True, **QUICK) for each in (False, True)
            )
            losses.append(
                expected_loss(dynamic, fixtures, truth) - expected_loss(static, fixtures, truth)
            )
            alarms += any("change over time" in warning for warning in static.warnings)
        rows.append(
            {
                "Log": f"{players} players, {games:,} matches",
                "Log loss, dynamic less static": with_error(losses, "{:+.4f} ± {:.4f}"),
                "False warnings of change": f"{alarms} of {repeats}",
            }
        )
    return pd.DataFrame(rows)


def expected_loss(fit, fixtures, truth):
    chances = fit.predict(fixtures)
    won = chances["p_a"] / (chances["p_a"] + chances["p_b"])
    return -np.mean(truth * np.log(won) + (1 - truth) * np.log1p(-won))


def engines(repeats):
    """Set Laplace's approximation beside NUTS on the same small log."""
    league = worlds.league(worlds.fading, np.random.default_rng(0), players=8, games=600, years=8)
    options = {"dynamic": True, "period": "1Y", "order_effect": True, "draws": 2000, "chains": 2}
    fits = [cr.fit(league.matches, engine=name, **options) for name in ("laplace", "pymc")]
    print(*fits[1].warnings)
    rows = []
    for name, table in {
        "Strengths at every date": cr.Fit.history,
        "Effects and scales": cr.Fit.effects,
    }.items():
        ours, exact = map(table, fits)
        shift, ratio = (ours["mean"] - exact["mean"]).abs() / exact["sd"], ours["sd"] / exact["sd"]
        rows.append(
            {
                "Quantity": name,
                "Largest shift of a mean, in sd": f"{shift.max():.2f}",
                "Ratio of sds": f"{ratio.min():.2f} to {ratio.max():.2f}",
            }
        )
    return pd.DataFrame(rows)


def speed(repeats):
    reading = {name: value for name, value in FOOTBALL.items() if name != "order_effect"}
    football = cr.read(data_file("international-football.csv"), **reading)
    rng = np.random.default_rng(0)
    tour = worlds.league(worlds.fading, rng, players=1700, games=45_000, years=16, uneven=True)
    cr.fit(football.select(since="2026"), dynamic=False, draws=20)  # loads the sampler
    cases = {
        "Football, static": (football, {"order_effect": True, "dynamic": False}),
        "Football, dynamic": (football, {"order_effect": True, "dynamic": True}),
        "45,000 matches, 1,700 players, 16 years (simulated)": (tour.matches, {"dynamic": True}),
    }
    rows = []
    for name, (data, options) in cases.items():
        start = time.perf_counter(), time.process_time()
        fit = cr.fit(data, progress=False, **options)
        fit.summary()
        wall, cpu = time.perf_counter() - start[0], time.process_time() - start[1]
        with tempfile.TemporaryDirectory() as folder:
            fit.save(path := Path(folder) / "fit.nc")
            size = path.stat().st_size
        rows.append(
            {
                "Fit": name,
                "Period": fit.spec.period or "",
                "Seconds": f"{wall:.0f}",
                "CPU seconds": f"{cpu:.0f}",
                "Peak so far, GB": f"{peak_memory() / 1e9:.1f}",
                "Saved, MB": f"{size / 1e6:.0f}",
                "Skew": f"{fit.diagnostics()['skew']:.2f}" if fit.spec.dynamic else "",
            }
        )
        print(rows[-1], flush=True)
    return pd.DataFrame(rows)


def main():
    studies = {study.__name__: study for study in (coverage, steady, engines, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=studies)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--world", default="", help="for coverage, those whose name holds this")
    options = parser.parse_args()
    studies["coverage"] = partial(coverage, only=options.world)
    for name in [options.only] if options.only else studies:
        print(markdown(studies[name](options.repeats)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
