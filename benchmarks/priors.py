"""The time of a fit under a user's priors, against the default's, on SWE-bench Verified."""

import time

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.common import markdown
from tests.studies.public_data import data_file


def seconds(data, priors):
    times = []
    for seed in range(5):
        start = time.process_time()
        fit = cr.fit(data, priors=priors, seed=seed)
        times.append(time.process_time() - start)
    return float(np.median(times)), fit.provenance["engine"]


def main():
    data = cr.read(data_file("swebench-verified.jsonl"))
    means = pd.Series(np.linspace(-2, 2, len(data.players)), data.players)
    priors = {
        "The default": None,
        "Exponential on the scale": {"scale": cr.Prior("Exponential", lam=1)},
        "Half-Cauchy on the scale": {"scale": cr.Prior("HalfCauchy", beta=1)},
        "A Normal for each player": {"strength": cr.Prior("Normal", mu=means, sigma=2)},
        "An earlier fit": {"strength": cr.fit(data.select(questions=data.questions[:100]))},
        "Student's t": {"strength": cr.Prior("StudentT", nu=4, sigma=2)},
    }
    rows = [(name, *seconds(data, each)) for name, each in priors.items()]
    table = pd.DataFrame(rows, columns=["Prior", "CPU seconds", "Engine"])
    print(markdown(table.assign(Ratio=table["CPU seconds"] / rows[0][1]).round(2)))


if __name__ == "__main__":
    main()
