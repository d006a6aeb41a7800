"""How often each answer to "who could be best?" holds the true best, and how large it is."""

import argparse

import pandas as pd
from tqdm import tqdm

from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.best import fitted, judge, leaders
from tests.studies.worlds import RESAMPLED, SIMULATED, TIED


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=80)
    parser.add_argument("--only", default="", help="run the worlds whose name holds this text")
    arguments = parser.parse_args()
    sets, ties = [], []
    for name, make in (RESAMPLED | SIMULATED | TIED).items():
        if arguments.only not in name:
            continue
        world = make()
        # Ties are the hardest case, and large fields the slowest.
        tied = leaders(world.truth).sum() > 1
        repeats = int(arguments.repeats * (3 if tied else 0.5 if len(world.truth) > 50 else 1))
        steps = tqdm(range(repeats), name, leave=False, disable=None)
        rows = pd.DataFrame([judge(fitted(world, repeat), world.truth) for repeat in steps])
        row = {"World": name, "Data sets": repeats}
        cells = {
            each: f"{percent(rows['held', each])} ({rows['size', each].mean():.1f})"
            for each in (key[1] for key in rows if key[0] == "held")
        }
        sets.append(row | cells | {"All ranks": percent(rows["ranks"])})
        if tied:
            ties.append({"World": name, "Equals told apart": percent(rows["split"])})
    print(markdown(pd.DataFrame(sets)), markdown(pd.DataFrame(ties)), sep="\n\n")


if __name__ == "__main__":
    main()
