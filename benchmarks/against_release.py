"""The checkout beside an earlier commit: each job from a file to its answer, in a new process."""

import argparse
import compileall
import io
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import markdown, peak_memory
from tests.studies.public_data import ROOT, data_file

RELEASE = "0e5b0b3"
VOLLEYBALL = {
    "winner": ["w_player1", "w_player2"],
    "loser": ["l_player1", "l_player2"],
    "drop_missing": True,
}
SMALL = "`credrank rank`, 20 players, 2,000 matches"
SMALL_ROUNDS = 5  # for each round of a large job


def jobs():
    """For each job, what writes its file and the options of its fit."""
    from benchmarks import scale

    return {
        "100,000 votes, one covariate": (
            lambda folder: scale.votes_with_length(100_000, folder),
            {"covariates": ["length"]},
        ),
        "1,000 models x 500 questions": (
            lambda folder: scale.right_or_wrong(500, folder, models=1_000),
            {"check": True},
        ),
        "Tennis in 2019": (lambda folder: data_file("tennis-2019.csv.gz"), {"ignore": "level"}),
        "Beach volleyball": (lambda folder: data_file("beach-volleyball.csv"), VOLLEYBALL),
        "130 models x 57 categories": (
            partial(scale.categories, 130, 57),
            {"category": "category"},
        ),
        "5,000 players, 200,000 matches": (
            lambda folder: scale.match_log(5_000, 200_000, folder),
            {},
        ),
    }


def measure(path, *, check=False, **options):
    """Run one job with whichever credrank is on the path, and return its costs and its answer."""

    def costs(function):
        cpu, wall = time.process_time(), time.perf_counter()
        result = function()
        took = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
        return took | {"peak": peak_memory()}, result

    def summarise():
        import credrank as cr

        fit = cr.fit(path, progress=False, **options)
        return fit, fit.summary().sort_index(), fit.diagnostics()

    took, (fit, summary, checks) = costs(summarise)
    stages = {"": took}
    if check:
        stages[": the predictive check"] = costs(fit.predictive_check)[0]
    from arviz_stats.base import array_stats

    some = fit.idata.posterior["strength"].values[..., :: len(summary) // 100].transpose(2, 0, 1)
    took |= {name: summary[name].tolist() for name in ("mean", "sd", "ess_bulk")}
    took |= {
        "r_hat": checks["r_hat"],
        "bulk": checks["ess_bulk"],
        "tail": array_stats.ess(some, method="tail", prob=0.05).min(),
    }
    return stages


def python(source, *arguments):
    """Run Python with one checkout's credrank, and return what it prints."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(source / "src"), str(ROOT)])}
    words = [sys.executable, *map(str, arguments)]
    return subprocess.run(words, env=environment, check=True, capture_output=True).stdout


def run(source, path, options):
    job = json.dumps([str(path), options])
    return json.loads(python(source, "-m", "benchmarks.against_release", "--measure", job))


def command(source, *arguments):
    """The CPU and wall seconds of a whole command, from its start to its exit."""

    def clocks():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([children.ru_utime + children.ru_stime, time.perf_counter()])

    start = clocks()
    python(source, "-m", "credrank", *arguments)
    return dict(zip(("cpu", "wall"), clocks() - start, strict=True))


def sources(commit, folder):
    """Check a commit out, and give it and this checkout their bytecode and compiled kernels."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(earlier := folder / commit, filter="data")
    for source in (earlier, ROOT):
        compileall.compile_dir(source / "src", quiet=1)
        command(source, "report", ROOT / "docs" / "simulated-eval.csv", "-o", folder / "warm.html")
    return earlier, ROOT


def quickest(runs):
    return min(runs, key=lambda took: took["cpu"])


def in_turn(job, checkouts, rounds):
    """Each checkout's runs. They take turns, so that a slow spell falls on all alike."""
    return list(zip(*([job(each) for each in checkouts] for _ in range(rounds)), strict=True))


def row(name, before, now):

    def both(key, form, unit=1):
        return " → ".join(format(each[key] / unit, form) for each in (before, now) if key in each)

    gap = ""
    if "mean" in now and len(now["mean"]) == len(before["mean"]):  # names may be read differently
        errors = np.sqrt(sum(np.square(each["sd"]) / each["ess_bulk"] for each in (before, now)))
        gaps = np.subtract(now["mean"], before["mean"]) / errors
        gap = f"{np.sqrt(np.mean(gaps**2)):.2f}, {np.mean(np.divide(now['sd'], before['sd'])):.3f}"
    return {
        "Job": name,
        "CPU seconds": both("cpu", ".1f"),
        "Ratio": f"{before['cpu'] / now['cpu']:.1f}",
        "Wall seconds": both("wall", ".1f"),
        "Peak GB": both("peak", ".2f", 1e9),
        "R-hat": both("r_hat", ".3f"),
        "Bulk ESS": both("bulk", ",.0f"),
        "Tail ESS": both("tail", ",.0f"),
        "Agreement": gap,
    }


def compare(commit, only, rounds, folder):
    from benchmarks import scale

    both = sources(commit, folder)
    if only in SMALL:
        small = scale.match_log(20, 2_000, folder)
        runs = in_turn(lambda each: command(each, "rank", small), both, SMALL_ROUNDS * rounds)
        yield row(SMALL, *map(quickest, runs))
    for name, (write, options) in jobs().items():
        if only in name:
            runs = in_turn(partial(run, path=write(folder), options=options), both, rounds)
            for stage in runs[0][0]:
                yield row(name + stage, *(quickest(each[stage] for each in own) for own in runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--repeats", type=int, default=2, help="the quickest run counts")
    parser.add_argument("--measure", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        path, options = arguments.measure
        return print(json.dumps(measure(path, **options)))
    with tempfile.TemporaryDirectory() as temporary:
        rows = compare(arguments.commit, arguments.only, arguments.repeats, Path(temporary))
        print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
