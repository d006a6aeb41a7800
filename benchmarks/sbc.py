"""Simulation-based calibration of the generative match-log models.

Parameters come from the documented prior and games from the likelihood. If the fit is right,
each true value's rank among independent posterior draws is uniform.
"""

import argparse

import pandas as pd

from benchmarks.common import markdown
from tests.studies.sbc import (
    MODELS,
    ranks,
    uniformity,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--only", default="", help="run the models whose name holds this text")
    arguments = parser.parse_args()
    rows = []
    for name, options in MODELS.items():
        if arguments.only not in name:
            continue
        table, divergences = ranks(options, arguments.repeats)
        p_values = ", ".join(f"{key} {p:.2f}" for key, p in uniformity(table).items())
        rows.append({"Model": name, "Uniformity p-values": p_values, "Divergences": divergences})
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
