"""Write docs/simulated-eval.csv, the simulated evaluation that `make demo` ranks."""

import pandas as pd

import credrank as cr
from tests.studies.public_data import ROOT

ABILITIES = {
    "sim-ash": 1.6,
    "sim-birch": 1.5,
    "sim-cedar": 1.0,
    "sim-dogwood": 0.2,
    "sim-elm": 0.0,
    "sim-fir": -0.9,
    "sim-ginkgo": -1.1,
    "sim-hazel": -2.3,
}

if __name__ == "__main__":
    data = cr.simulate.responses(ABILITIES, questions=100, trials=4, interaction_sd=1, seed=0)
    index = pd.MultiIndex.from_product([data.players, data.questions], names=["model", "question"])
    counts = {"successes": data.successes.ravel().astype(int), "trials": data.trials.ravel()}
    pd.DataFrame(counts, index).to_csv(ROOT / "docs" / "simulated-eval.csv")
