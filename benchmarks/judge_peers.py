"""crowd-kit and ppi-python as black boxes, in an environment of their own.

Usage: python judge_peers.py METHOD TASKS.pickle RESULTS.pickle, as `benchmarks.judges` runs it.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit


def crowd_kit(training, test):
    """Return the chance that the left side wins each test vote, by noisy Bradley-Terry."""
    from crowdkit.aggregation import NoisyBradleyTerry

    model, test = NoisyBradleyTerry(n_iter=1000).fit(pd.DataFrame(training)), pd.DataFrame(test)
    scores = logit(model.scores_.clip(1e-12, 1 - 1e-12))
    skill = test.worker.map(model.skills_).fillna(model.skills_.mean())
    bias = test.worker.map(model.biases_).fillna(0.5)
    return (
        skill * expit(test.left.map(scores) - test.right.map(scores)) + (1 - skill) * bias
    ).tolist()


def ppi(sides, human, model, labelled, reference):
    """Return the strengths less one player's, with their intervals, by PPI++."""
    from ppi_py import ppi_logistic_ci

    sides, human, model, labelled = map(np.array, (sides, human, model, labelled))
    x = np.delete(sides, reference, axis=1)
    try:
        ends = ppi_logistic_ci(
            x[labelled],
            human[labelled],
            model[labelled],
            x[~labelled],
            model[~labelled],
            alpha=0.05,
        )
    except np.linalg.LinAlgError:
        return None
    return np.insert(ends, reference, 0, axis=1).tolist()


if __name__ == "__main__":
    method, source, target = sys.argv[1:]
    tasks = pickle.loads(Path(source).read_bytes())
    Path(target).write_bytes(pickle.dumps([globals()[method](*task) for task in tasks]))
