"""Scores on any scale and finishing orders: coverage in simulated worlds, and time on real data."""

import argparse
import time

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.coverage import study
from tests.studies.public_data import data_file
from tests.studies.score_worlds import (
    FILES,
    WORLDS,
)


def coverage(repeats):
    rows = []
    for name, make in WORLDS.items():
        world = make()
        count = repeats * (2 if len(world.truth) == 2 else 1)
        found = study(world, count, chains=1, draws=1000, tune=200)
        rows.append(
            {
                "World": name,
                "Strengths": percent(np.stack(found.players).mean(axis=1)),
                "Differences": percent(found.pairs),
            }
        )
    return pd.DataFrame(rows)


def times(repeats=3):
    """From the file to the summary, in processor seconds, which other jobs disturb less."""
    rows = []
    for name, options in FILES.items():
        spent = []
        for _ in range(repeats):
            start = time.process_time()
            cr.fit(data_file(name), progress=False, **options).summary()
            spent.append(time.process_time() - start)
        rows.append({"File": name, "Processor seconds": f"{min(spent):.2f}"})
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    print(markdown(coverage(parser.parse_args().repeats)), markdown(times()), sep="\n\n")


if __name__ == "__main__":
    main()
