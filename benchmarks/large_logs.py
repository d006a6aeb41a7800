"""Time and peak memory of a fit from a lazy frame, on a simulated Parquet log of any size.

Ibis and Spark are in no extra: install ibis-framework[duckdb], or pyspark and Java.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.common import markdown, peak_memory, timed
from tests.studies.public_data import ROOT

PLAYERS, JUDGES = 200, 20
# A row's hashes are its random numbers. Player i has strength i / 50, and a tenth of votes tie.
LOG = f"""
SELECT 'player-' || a AS model_a, 'player-' || b AS model_b, 'judge-' || judge AS judge,
       CASE WHEN tie THEN 'both_bad' WHEN u < 1 / (1 + exp((b - a) / 50)) THEN 'model_a'
            ELSE 'model_b' END AS winner
FROM (SELECT (hash(4 * i) % {PLAYERS})::INT AS a,
             ((a + 1 + hash(4 * i + 1) % {PLAYERS - 1}) % {PLAYERS})::INT AS b,
             hash(4 * i + 2) / 2 ** 64 AS u, hash(4 * i + 3) % 10 = 0 AS tie,
             i // 1000 % {JUDGES} AS judge
      FROM range($matches) AS numbers(i))
"""


def with_polars(path):
    import polars

    return polars.scan_parquet(path)


def with_ibis(path):
    import ibis

    return ibis.duckdb.connect().read_parquet(path)


def with_spark(path):
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
    }
    builder = SparkSession.builder.master("local[2]").config(map=settings)
    return builder.getOrCreate().read.parquet(path)


ENGINES = {
    "duckdb": duckdb.read_parquet,
    "polars": with_polars,
    "ibis": with_ibis,
    "spark": with_spark,
}


def measure(engine, path, matches, cluster):
    """Run in a process of its own, so that the peak is this job's alone."""
    reading, table = timed(cr.read, ENGINES[engine](path), cluster=cluster)
    after_reading = peak_memory()
    fitting, fit = timed(cr.fit, table, ties="drop", progress=False)
    means = fit.summary()["mean"][[f"player-{number}" for number in range(PLAYERS)]]
    peak, truth = peak_memory(), (np.arange(PLAYERS) - (PLAYERS - 1) / 2) / 50
    won = len(duckdb.read_parquet(path).filter("winner = 'model_a'"))
    if table.wins_a.sum() != won or (table.wins_a + table.tied + table.wins_b).sum() != matches:
        raise SystemExit(f"{engine} lost votes.")
    return {
        "Groups": f"{len(table.a):,}",
        "Read, s": f"{reading:.1f}",
        "Fit, s": f"{fitting:.1f}",
        "Peak GB, read": f"{after_reading / 1e9:.2f}",
        "Peak GB, with the fit": f"{peak / 1e9:.2f}",
        "Largest error": f"{np.abs(means - truth).max():.3f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=200_000_000)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=["duckdb", "polars"])
    parser.add_argument("--cluster", action="store_const", const="judge", help="by the 20 judges")
    parser.add_argument("--log", type=Path, help="a Parquet file to keep the log in between runs")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        figures = measure(given.engines[0], str(given.log), given.matches, given.cluster)
        return print(json.dumps(figures))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = (given.log or Path(folder) / "votes.parquet").resolve()
        if not path.exists():
            duckdb.sql(LOG.replace("$matches", str(given.matches))).write_parquet(str(path))
        for engine in given.engines:
            command = [sys.executable, "-m", "benchmarks.large_logs", *sys.argv[1:], "--measure"]
            printed = subprocess.check_output(
                [*command, "--engines", engine, "--log", path], cwd=ROOT
            )
            rows.append({"Engine": engine} | json.loads(printed.splitlines()[-1]))
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
