"""The model of the judges: simulated crowds, LLMFAO, and human votes beside model judges'.

The study of peers needs `make .venv-judges/ready`.
"""

import argparse
import os
import pickle
import subprocess
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown, peak_memory
from credrank.comparison.splits import splits
from tests.studies.coverage import holds
from tests.studies.judge_worlds import (
    CROWDS,
    Crowd,
    arena,
    two_kinds_of_judge,
    with_invented_judges,
)
from tests.studies.public_data import data_file

ELO = 400 / np.log(10)


def crowds(repeats, seed):
    for name, crowd in CROWDS.items():
        rows = []
        for repeat in range(repeats):
            votes, truth, traits = crowd.draw(np.random.default_rng([seed, repeat]))
            fit, plain = (
                crowd.fit(votes, judge="judge"),
                crowd.fit(votes, judge=False, engine="laplace"),
            )
            table = fit.judges().join(traits.add_prefix("true_"))
            careful, busy = table[~table.true_bad], table[table.true_bad & (table.votes >= 50)]
            rows.append(
                {
                    "held": holds(fit.draws().to_numpy(), truth)[0].mean(),
                    "error": np.mean((fit.draws().mean() - truth) ** 2),
                    "plain": np.mean((plain.draws().mean() - truth) ** 2),
                    "marked": busy.careless.sum(),
                    "busy": len(busy),
                    "wronged": careful.careless.any(),
                    **{
                        trait: careful[f"true_{trait}"]
                        .between(careful[f"{trait}_low"], careful[f"{trait}_high"])
                        .mean()
                        for trait in ("sharpness", "first_side")
                    },
                }
            )
        found = pd.DataFrame(rows)
        yield {
            "Crowd": name,
            "Strengths": percent(found.held),
            "Squared error over the plain fit's": f"{found.error.mean() / found.plain.mean():.2f}",
            "Bad judges marked": f"{found.marked.sum()} of {found.busy.sum()}",
            "A careful one marked": percent(found.wronged),
            "Sharpness": percent(found.sharpness),
            "First side": percent(found.first_side),
        }


def trusted(repeats, seed):
    votes = with_invented_judges(arena(), np.random.default_rng(seed))
    human, players = votes[votes.judge == "human"], sorted({*votes.model_a})
    options = {"players": players, "ties": "half", "engine": "laplace"}
    truth = cr.fit(human, **options).draws().mean().to_numpy()
    real = [name for name in votes.judge.unique() if name not in ("human", "noise", "partial")]
    for count in (300, 1000):
        samples = [human.sample(count, random_state=seed * 1000 + n) for n in range(repeats)]
        for beside in ([], *([name] for name in real), real, ["noise"], ["partial"]):
            rows, others = [], votes[votes.judge.isin(beside)]
            for sample in samples:
                fit = cr.fit(
                    pd.concat([sample, others]),
                    trusted="human" if beside else None,
                    **options | {"engine": None, "chains": 2},
                )
                draws = fit.draws().to_numpy()
                worth = count * fit._judges.worth if beside else 0
                rows.append(
                    [np.mean((draws.mean(0) - truth) ** 2), holds(draws, truth)[0].mean(), worth]
                )
            errors, held, worth = np.transpose(rows)
            yield {
                "Human votes": count,
                "Beside them": ", ".join(beside) or "Nothing",
                "Error": round(ELO * np.sqrt(errors.mean())),
                "Coverage": percent(held),
                "Worth, in human votes": f"{np.median(worth):,.0f}",
            }


def simulated(repeats, seed):
    worlds = {
        "Other prompts": {},
        "Strong tastes": {"taste": 0.6},
        "5 players": {"players": 5},
        "The same 40 prompts": {"prompts": 40},
        "The same 400 prompts": {"prompts": 400},
    }
    for name, world in worlds.items():
        rows = []
        for repeat in range(repeats):
            votes, truth = two_kinds_of_judge(np.random.default_rng([seed, repeat]), **world)
            options = {"players": range(len(truth)), "chains": 2}
            if "prompts" in world:  # the truth is what many more human votes would give
                many = two_kinds_of_judge(
                    np.random.default_rng([seed, repeat]), 200_000, 0, prompts=50_000
                )[0]
                truth = (
                    cr.fit(many.drop(columns="prompt"), engine="laplace", **options)
                    .draws()
                    .mean()
                    .to_numpy()
                )
            fits = (
                cr.fit(votes, trusted="human", **options),
                cr.fit(votes[votes.judge == "human"], **options),
            )
            errors = [np.mean((fit.draws().mean() - truth) ** 2) for fit in fits]
            rows.append([holds(fits[0].draws().to_numpy(), truth)[0].mean(), *errors])
        held, helped, alone = np.transpose(rows)
        yield {
            "World": name,
            "Coverage": percent(held),
            "Error over the human votes' alone": f"{(helped.mean() / alone.mean()) ** 0.5:.2f}",
        }


def llmfao(*_):
    data = cr.read(data_file("llmfao.csv"))
    fits = {"plain": cr.fit(data, judge=False), "judges": cr.fit(data)}
    for by in ("match", "cluster"):
        scores = cr.compare(fits).holdout(by=by)
        row = scores.loc["judges"]
        yield {
            "Held out by": by,
            "Plain": f"{scores.loc['plain', 'log_loss']:.3f}",
            "Judges": f"{row.log_loss:.3f}",
            "Difference": f"{row.log_loss_diff:.3f} ± {row.log_loss_se:.3f}",
        }


def peers(repeats, seed):
    votes = pd.read_csv(data_file("llmfao.csv"))
    votes["label"] = votes.left.where(votes.winner == "left", votes.right)
    folds = splits(cr.read(data_file("llmfao.csv")), "match", 5, 0)
    parts = [[votes.iloc[rows].query("winner != 'tie'") for rows in fold] for fold in folds]
    columns = ["worker", "left", "right", "label"]
    chances = np.concatenate(
        black_box("crowd_kit", [[p[columns].to_dict("list") for p in each] for each in parts])
    )
    won = pd.concat([test for _, test in parts]).winner == "left"
    loss = -np.log(np.where(won, chances, 1 - chances).clip(1e-6)).mean()
    yield {"Peer": "crowd-kit on LLMFAO, held out by match", "Result": f"log loss {loss:.3f}"}

    votes = arena()
    human, model = (
        votes[votes.judge == name].reset_index(drop=True) for name in ("human", "gpt-4")
    )
    assert human[["question_id", "model_a"]].equals(model[["question_id", "model_a"]])
    players = sorted({*votes.model_a})
    truth = cr.fit(human, players=players, ties="half", engine="laplace").draws().mean().to_numpy()
    sides = np.subtract(
        *(1.0 * np.equal.outer(human[s].to_numpy(object), players) for s in ("model_a", "model_b"))
    )
    # Its logistic regression takes no halves, so one coin settles both judges' ties.
    coins = pd.Series(np.random.default_rng(seed).integers(2, size=len(human)))
    shares = [
        each.winner.map({"model_a": 1, "model_b": 0}).fillna(coins).tolist()
        for each in (human, model)
    ]
    reference, sides = int(np.abs(sides).sum(axis=0).argmax()), sides.tolist()
    for count in (300, 1000):
        samples = (human.sample(count, random_state=seed * 1000 + n) for n in range(repeats))
        tasks = [
            [sides, *shares, human.index.isin(each.index).tolist(), reference] for each in samples
        ]
        answered = list(filter(None, black_box("ppi", tasks)))
        low, high = np.swapaxes(answered, 0, 1)
        middle, gaps = (low + high) / 2, truth - truth[reference]
        errors = np.mean((middle - middle.mean(axis=1, keepdims=True) - truth) ** 2, axis=1)
        held = np.delete((low <= gaps) & (gaps <= high), reference, axis=1).mean(axis=1)
        yield {
            "Peer": f"ppi-python, {count:,} human votes and GPT-4",
            "Result": f"median error {ELO * np.median(errors) ** 0.5:.0f}, "
            f"coverage {percent(held)}, {repeats - len(answered)} of {repeats} failed",
        }


def black_box(method, tasks):
    python = os.environ.get("PEER_PYTHON", ".venv-judges/bin/python")
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "tasks"), Path(folder, "results")
        source.write_bytes(pickle.dumps(tasks))
        script = Path(__file__).with_name("judge_peers.py")
        subprocess.run([python, script, method, source, target], check=True)
        return pickle.loads(target.read_bytes())


def speed(*_):
    large = Crowd(judges=4000, votes=250_000, players=100).draw(np.random.default_rng(0)).votes
    sources = {
        "LLMFAO": data_file("llmfao.csv"),
        "Four judges, 108,000 votes": arena(),
        "4,000 judges, 250,000 simulated votes": large,
    }
    for name, source in sources.items():
        data, seconds = cr.read(source), []
        for judge in (False, None):
            cr.fit(data.take(np.arange(3000)), judge=judge)  # loads what the fit needs
            start = time.process_time()
            cr.fit(data, judge=judge).summary()
            seconds.append(round(time.process_time() - start, 1))
        yield {
            "Votes": name,
            "Plain, CPU s": seconds[0],
            "Judges, CPU s": seconds[1],
            "Peak MB so far": peak_memory() // 2**20,
        }


def main():
    warnings.filterwarnings("ignore", "Through the whole field")
    studies = {each.__name__: each for each in (crowds, trusted, simulated, llmfao, peers, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=studies, default=list(studies))
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(markdown(pd.DataFrame(studies[name](arguments.repeats, arguments.seed))), end="\n\n")


if __name__ == "__main__":
    main()
