"""How often the 95% intervals hold where time, categories, teams, clusters and weights meet."""

import argparse
import sys

import numpy as np
import pandas as pd

from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.mixed_worlds import MIXED, UNTUNED, judge

GROUPS = {"mixed": MIXED, "untuned": UNTUNED}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=60)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--only", default="", help="run the worlds whose name holds this text")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    arguments, rows = parser.parse_args(), []
    seeds = range(arguments.first, arguments.first + arguments.repeats)
    for name, mix in (each for group in arguments.groups for each in GROUPS[group].items()):
        if arguments.only in name:
            overall, cells = np.transpose([judge(mix, seed) for seed in seeds])
            rows.append({"World": name, "Summary": percent(overall), "All cells": percent(cells)})
            print(*rows[-1].values(), sep=" | ", file=sys.stderr, flush=True)
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
