"""Intervals from arena-rank or arenakit, whose pins need an environment of their own.

Usage: python arena_peers.py METHOD REFITS TENSOR.npy RESULT.npz. Each gets the decisive battles
that the tensor induces, and its clock starts once those exist.
"""

import sys
import time

import numpy as np
import pandas as pd


def arena_rank(battles, players, refits):
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    frame = battles.assign(winner="model_" + battles.winner)
    start = time.perf_counter()
    dataset = PairDataset.from_pandas(frame)
    result = pd.DataFrame(BradleyTerry(len(dataset.competitors)).compute_ratings_and_cis(dataset))
    took = time.perf_counter() - start
    table = result.set_index("competitors").loc[players]
    points = table[["ratings", "rating_lower", "rating_upper"]].to_numpy(float).T
    return took, (points - points[0].mean()) * np.log(10) / 400


def arenakit(battles, players, refits):
    from arenakit import Arena, Battle, bootstrap

    rows = [Battle(**row) for row in battles.to_dict("records")]
    start = time.perf_counter()
    result = bootstrap(Arena(rows, models=players), n_resamples=refits, cluster="item")
    bounds = np.quantile(result.scores, [0.025, 0.975], axis=0)
    return time.perf_counter() - start, np.vstack([result.point, bounds])


if __name__ == "__main__":
    method, refits, source, target = sys.argv[1:]
    scores = np.load(source)
    names = np.arange(len(scores)).astype(str)
    differ = (scores[:, None] != scores) & np.triu(np.ones((len(scores),) * 2, bool))[..., None]
    a, b, question = np.nonzero(differ)
    battles = pd.DataFrame(
        {
            "model_a": names[a],
            "model_b": names[b],
            "winner": np.where(scores[a, question], "a", "b"),
            "item_id": question.astype(str),
        }
    )
    run = {"arena-rank": arena_rank, "arenakit": arenakit}[method]
    took, estimates = run(battles, names.tolist(), int(refits))
    np.savez(target, seconds=took, estimates=estimates)
