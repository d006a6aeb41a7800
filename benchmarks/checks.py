"""Simulation checks of `data_needed` and of `predictive_check`."""

import argparse
import warnings

import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.checks import (
    CHECKED,
    separated_after_plan,
)


def main():
    warnings.filterwarnings("ignore", "Through the whole field")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--only", default="", help="check the worlds whose name holds this text")
    arguments = parser.parse_args()
    repeats = arguments.repeats
    rows = []
    for kind in () if arguments.only else ("questions", "games"):
        outcomes, skipped = separated_after_plan(kind, 4 * repeats)
        rows.append(
            {
                "More": kind,
                "Plans followed": len(outcomes),
                "Too large to follow": skipped,
                "Separated (aim: 80)": percent(outcomes),
            }
        )
    if rows:
        print(markdown(pd.DataFrame(rows)), end="\n\n")
    rows = []
    for name, draw in CHECKED.items():
        if arguments.only not in name:
            continue
        dynamic = name.startswith("Dynamic")
        fits = (cr.fit(draw(n), seed=n, chains=1, dynamic=dynamic) for n in range(repeats))
        checks = [fit.predictive_check(replicates=200) for fit in fits]
        rows.append(
            {
                "World": name,
                "Table flagged": percent([check.p_value < 0.05 for check in checks]),
                "A pair flagged": percent([check.pairs.p_value.min() < 0.05 for check in checks]),
                "A player flagged": percent(
                    [check.players.p_value.min() < 0.05 for check in checks]
                ),
            }
        )
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
