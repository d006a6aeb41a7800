"""What each allowance of the correction is for: a world in which player 0 suffers without it."""

import argparse

import pandas as pd

from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.allowances import ALLOWANCES, with_and_without


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    repeats, rows = parser.parse_args().repeats, []
    for name, allowance in ALLOWANCES.items():
        kept, removed = with_and_without(allowance, repeats)
        rows.append(
            {
                "Allowance": name,
                "World": allowance.description,
                "With": percent(kept.held),
                "Without": percent(removed.held),
                "Width without": f"{removed.width.mean() / kept.width.mean():.2f}",
            }
        )
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
