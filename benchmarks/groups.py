"""Coverage and error with crossed groups, and the flat lizards beside their published fit."""

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.group_worlds import WORLDS, judge
from tests.studies.public_data import data_file

REPEATS = 60


def main():
    rows = []
    for name, world in WORLDS.items():
        held, *errors = np.transpose([judge(seed, **world) for seed in range(REPEATS)])
        sizes = (f"{each.mean() ** 0.5:.2f}" for each in errors)
        rows.append([name, percent(held), *sizes])
    print(markdown(pd.DataFrame(rows, columns=["World", "Strengths", "Error", "Without features"])))
    published = {"features": ["throat.PC1", "throat.PC3", "head.length", "SVL"]}
    features = data_file("flatlizards-features.csv")
    fit = cr.fit(data_file("flatlizards.csv"), spec=published, features=features)
    print("", fit.effects().round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
