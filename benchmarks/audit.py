"""Scores, the frontier and the audit: coverage, calibration, false alarms, precision and time."""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.stats import rankdata

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from credrank.auditing.answers import player_table
from credrank.results.frontier import frontier_table
from credrank.results.scores import Means, score_table
from tests.studies.cost_worlds import TAILS, accuracies, board, costly_board, undominated
from tests.studies.public_data import data_file

BENCHMARKS = ("swebench-verified.jsonl", "terminal-bench.jsonl", "humaneval-plus.jsonl")


def scores_of(data):
    """What `fit.scores()` gives, which needs no draws."""
    return score_table(Means(data, None, data.players), 0.95, 0).loc[list(data.players)]


def held(table, truth, prefix=""):
    return ((table[f"{prefix}low"] <= truth) & (truth <= table[f"{prefix}high"])).to_numpy()


def scores(repeats):
    def resampled(whole):
        def draw(rng):
            at = rng.integers(len(whole.questions), size=100)
            data = cr.Responses.from_array(whole.successes[:, at], out_of=whole.trials[:, at])
            return data, None

        return draw, whole.accuracy.to_numpy()

    def simulated(abilities, **world):
        return lambda rng: board(rng, abilities, **world)[:2], accuracies(abilities)

    wholes = {name: cr.read(data_file(name)) for name in BENCHMARKS}
    wholes["mmlu-pro.csv"] = cr.read(data_file("mmlu-pro.csv"), ignore=["category", "src"])
    worlds = {name: resampled(whole) for name, whole in wholes.items()} | {
        "Simulated, near 0 and 100%": simulated(np.r_[-7:-2.9:0.5, 3:7.1:0.5]),
        "Simulated, 20 clusters of 10": simulated(np.r_[-3:3.1:0.5], questions=200, size=10),
        "Simulated, 5 trials": simulated(np.r_[-4:4.1:0.5], trials=5),
    }
    for name, (draw, truth) in worlds.items():
        rows, ranks, reruns = [], [], []
        best, worst = (rankdata(-truth, way) for way in ("min", "max"))
        for repeat in range(repeats):
            data, chances = draw(np.random.default_rng([1, repeat]))
            rows.append(held(table := scores_of(data), truth))
            ranks.append(((table.rank_low <= worst) & (best <= table.rank_high)).mean())
            if chances is not None and "rerun_low" in table:
                reruns.append(held(table, chances.mean(axis=1), "rerun_").mean())
        yield {
            "World": name,
            "Scores": percent(np.mean(rows, axis=1)),
            "Worst player": percent(np.array(rows)[:, np.mean(rows, axis=0).argmin()]),
            "Ranks": percent(ranks),
            "Reruns": percent(reruns) if reruns else "",
        }


def frontier_of(data):
    players = pd.DataFrame(columns=list(data.players))
    table = frontier_table(data, Means(data, None, data.players), players, 0.95, None, 0)
    return table.loc[players.columns]


def frontier(repeats):
    worlds = {name: {"tail": tail} for name, tail in TAILS.items()}
    heavy = worlds["Log-normal, sd 1.3"]
    worlds["The same 1.3, unrelated to quality"] = heavy | {"link": 0}
    worlds["The same 1.3, 500 questions"] = heavy | {"questions": 500}
    for name, world in worlds.items():
        chances, truths, costs, gaps = [], [], [], []
        for repeat in range(repeats):
            data, quality, cost = costly_board(np.random.default_rng([1, repeat]), **world)
            chances += list((table := frontier_of(data)).p_frontier)
            truths += list(undominated(quality, cost))
            costs.append(held(table, cost, "cost_").mean())
            row = cr.diff(data, baseline="0", candidate="1").summary()
            gaps.append(row.cost_low <= cost[1] - cost[0] <= row.cost_high)
        bins = pd.DataFrame({"said": chances, "true": truths})
        bins = bins.groupby(np.digitize(chances, [0.1, 0.5, 0.9])).mean()
        yield {
            "Costs": name,
            "Chance given: share on the frontier": ", ".join(
                f"{row.said:.2f}: {row.true:.2f}" for row in bins.itertuples()
            ),
            "Mean cost held": percent(costs),
            "Difference held": percent(gaps),
        }


def peer(repeats):
    import evalstats

    def theirs(frame, score):
        found = evalstats.tradeoff(
            frame,
            factor="model",
            item_col="task",
            primary_metric=score,
            secondary_metric={"cost": "min"},
            n_bootstrap=2000,
            rng=0,
        )
        return pd.Series(found.frontier_probability)

    frame = pd.read_csv(data_file("swebench-costs.csv.gz")).astype({"resolved": float})
    ours = frontier_of(cr.read(frame, cost="cost")).p_frontier
    gap = (ours - theirs(frame, "resolved")).abs().max()
    yield {
        "Against evalstats": "SWE-bench costs: the largest gap in chance",
        "Result": f"{gap:.2f}",
    }
    errors = []
    for repeat in range(repeats // 5):
        world = np.random.default_rng([1, repeat]), TAILS["Log-normal, sd 1.3"]
        data, quality, cost = costly_board(*world)
        cells = pd.MultiIndex.from_product([data.players, data.questions], names=["model", "task"])
        frame = pd.DataFrame({"score": data.successes.ravel(), "cost": data.costs.ravel()}, cells)
        both = frontier_of(data).p_frontier, theirs(frame.reset_index(), "score")
        errors.append(
            [np.mean((p[list(data.players)] - undominated(quality, cost)) ** 2) for p in both]
        )
    ours, other = np.mean(errors, axis=0)
    error = pd.Series(np.subtract(*np.transpose(errors))).sem()
    yield {
        "Against evalstats": "Simulated: Brier score, ours and theirs",
        "Result": f"{ours:.4f} and {other:.4f} (± {error:.4f})",
    }


def alarms(repeats):
    worlds = {
        "8 x 60": (8, {"questions": 60}),
        "30 x 500": (30, {"questions": 500}),
        "100 x 100 x 4": (100, {"trials": 4}),
        "30 x 500, uneven discrimination": (30, {"questions": 500, "spread": 0.5}),
        "30 x 500, clusters of 25": (30, {"questions": 500, "size": 25}),
    }
    for name, (players, world) in worlds.items():
        rngs = (np.random.default_rng([1, repeat]) for repeat in range(repeats))
        boards = (board(rng, rng.normal(0, 1.2, players), **world)[0] for rng in rngs)
        flagged = [(player_table(data).flag != "").any() for data in boards]
        yield {"Clean simulated board": name, "Anyone flagged": percent(flagged)}


def redux(_):
    frame = pd.read_csv(data_file("mmlu-redux.csv"), dtype={"question": str})
    flawed = frame.set_index("question").pop("error_type") != "ok"
    table = cr.audit(frame, ignore="error_type").questions.assign(flawed=flawed)
    for count in (50, 200):
        hardest = table.solved <= table.solved.nsmallest(count).max()
        yield {
            "Top": count,
            "Flawed, by the audit": f"{table.flawed.head(count).mean():.1%}",
            "By difficulty, with all ties": f"{table.flawed[hardest].mean():.1%}",
        }


def speed(_):
    def seconds(work, *arguments):
        start = time.process_time()
        return work(*arguments), time.process_time() - start

    sets = {"swebench-verified.jsonl": {}, "mmlu-pro.csv": {"ignore": ["category", "src"]}}
    for name, options in sets.items():
        data = cr.read(data_file(name), **options)
        data = cr.read(data, cost=np.arange(1, len(data.players) + 1))
        repr(cr.audit(data))  # loads what the work needs
        fit, whole = seconds(cr.fit, data)
        jobs = {"scores": cr.Fit.scores, "frontier": cr.Fit.frontier}
        jobs["audit"] = lambda fit: repr(cr.audit(fit))
        yield {"Data": name, "Fit, CPU s": f"{whole:.2f}"} | {
            f"{job}, in fits": f"{seconds(work, fit)[1] / whole:.2f}" for job, work in jobs.items()
        }


def main():
    studies = {each.__name__: each for each in (scores, frontier, alarms, redux, speed, peer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=studies, default=list(studies))
    parser.add_argument("--repeats", type=int, default=300)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(markdown(pd.DataFrame(studies[name](arguments.repeats))), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
