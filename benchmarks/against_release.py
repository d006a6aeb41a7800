"""The checkout beside an earlier commit: each job from a file to its answer, in a new process."""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import ROOT, markdown, peak_memory

RELEASE = "cf75dba"
SMALL = "`credrank rank`, 20 players, 2,000 matches"
SMALL_RUNS = 3


def jobs():
    """For each job, what writes its file and the options of its fit."""
    from benchmarks import scale

    return {
        SMALL: (lambda folder: scale.match_log(20, 2_000, folder), {"command": True}),
        "100,000 votes, one covariate": (
            lambda folder: scale.votes_with_length(100_000, folder),
            {"covariates": ["length"]},
        ),
        "1,000 models x 500 questions": (
            lambda folder: scale.right_or_wrong(500, folder, models=1_000),
            {"check": True},
        ),
        "5,000 players, 200,000 matches": (
            lambda folder: scale.match_log(5_000, 200_000, folder),
            {},
        ),
    }


def measure(path, *, command=False, check=False, **options):
    """Run one job with whichever credrank is on the path, and return its costs and its answer."""

    def costs(function):
        cpu, wall = time.process_time(), time.perf_counter()
        result = function()
        took = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
        return took | {"peak": peak_memory()}, result

    def rank():
        from credrank.cli import main

        with redirect_stdout(io.StringIO()):
            assert not main(["rank", path])

    def summarise():
        import credrank as cr

        fit = cr.fit(path, progress=False, **options)
        return fit, fit.summary().sort_index(), fit.diagnostics()

    if command:
        return {"": costs(rank)[0]}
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


def run(source, path, options):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(source / "src"), str(ROOT)])}
    arguments = "-m", "benchmarks.against_release", "--measure", json.dumps([str(path), options])
    return json.loads(subprocess.check_output([sys.executable, *arguments], env=environment))


def best_run(source, name, path, options):
    runs = [run(source, path, options) for _ in range(SMALL_RUNS if name == SMALL else 1)]
    return min(runs, key=lambda stages: stages[""]["cpu"])


def check_out(commit, folder):
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def row(name, before, now):

    def both(key, form, unit=1):
        return " → ".join(format(each[key] / unit, form) for each in (before, now) if key in each)

    gap = ""
    if "mean" in now:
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


def compare(commit, only, folder, *, earlier_only):

    from benchmarks import scale

    earlier, rows = check_out(commit, folder / commit), []
    for source in [earlier] if earlier_only else [earlier, ROOT]:  # compile the kernels first
        run(source, scale.match_log(5, 100, folder), {"command": True})
    for name, (write, options) in jobs().items():
        if only not in name:
            continue
        path, record = write(folder), earlier / f"{''.join(filter(str.isalnum, name))}.json"
        if name == SMALL or not record.exists():
            record.write_text(json.dumps(best_run(earlier, name, path, options)))
        if not earlier_only:
            before, now = json.loads(record.read_text()), best_run(ROOT, name, path, options)
            rows += [row(name + stage, before[stage], now[stage]) for stage in now]
    print(markdown(pd.DataFrame(rows)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the commit's long runs")
    parser.add_argument("--earlier-only", action="store_true", help="just fill that folder")
    parser.add_argument("--measure", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        path, options = arguments.measure
        return print(json.dumps(measure(path, **options)))
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        compare(arguments.commit, arguments.only, folder, earlier_only=arguments.earlier_only)


if __name__ == "__main__":
    main()
