"""Coverage and width of cr.diff, its false verdicts when one keeps looking, and its speed."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.common import markdown, timed
from credrank.uncertainty.anytime import rules_out, stake_shares
from tests.studies.difference import (
    LEADS,
    clear_of_zero,
    coverage,
    from_board,
    joint_coverage,
    looks,
)
from tests.studies.public_data import data_file

BOARDS = {
    "SWE-bench Verified": "swebench-verified.jsonl",
    "Terminal-Bench": "terminal-bench.jsonl",
    "HumanEval+": "humaneval-plus.jsonl",
    "MMLU-Pro": "mmlu-pro.csv",
}


def from_chances(fixed, regressed, questions):
    def draw(rng):
        leads = rng.choice(LEADS, questions, p=[fixed, 1 - fixed - regressed, regressed])
        return (leads > 0) * 1.0, (leads < 0) * 1.0, None, fixed - regressed

    return draw


def from_groups(scores, groups, clusters):
    """Whole groups drawn with replacement, as `cluster=` assumes."""
    members = [np.flatnonzero(groups == each) for each in np.unique(groups)]

    def draw(rng):
        pair = scores[rng.choice(len(scores), 2, replace=False)]
        picked = [members[each] for each in rng.integers(len(members), size=clusters)]
        labels = np.repeat(np.arange(clusters), list(map(len, picked)))
        return *pair[:, np.concatenate(picked)], labels, np.mean(pair[0] - pair[1])

    return draw


def coverage_table(samples):
    data = {name: cr.read(data_file(file)) for name, file in BOARDS.items()}
    worlds = {
        f"{name}, {size}": from_board(board.mean_scores, size)
        for name, board in data.items()
        for size in (30, 100, 500)
    }
    for fixed, how in ((0.015, "both ways"), (0.03, "one way")):
        for size in (30, 100, 500):
            name = f"Simulated: differ on 3%, {how}, {size}"
            worlds[name] = from_chances(fixed, 0.03 - fixed, size)
    roles = {"player": "classifier_name", "question": "dataset_name", "score": "accuracy"}
    ucr = cr.read(data_file("ucr-85.csv"), **roles).mean_scores
    worlds |= {f"UCR accuracies, {size}": from_board(ucr, size) for size in (30, 100, 500)}
    swebench, mmlu = data["SWE-bench Verified"], data["MMLU-Pro"]
    repositories = np.array([task.split("__")[0] for task in swebench.questions])
    whole = ~np.isnan(mmlu.mean_scores).any(axis=0)
    sources = mmlu.metadata["src"].codes[whole]
    worlds["SWE-bench, 12 repositories as clusters"] = from_groups(
        swebench.mean_scores, repositories, 12
    )
    for count in (10, 40):
        worlds[f"MMLU-Pro, {count} sources as clusters"] = from_groups(
            mmlu.mean_scores[:, whole], sources, count
        )
    rows = []
    for name, draw in worlds.items():
        ours, plain, width, plain_width = coverage(draw, samples, np.random.default_rng(0))
        rows.append((name, f"{ours:.1%}", f"{plain:.1%}", f"{width / plain_width:.2f}"))
    return pd.DataFrame(rows, columns=["World, questions", "diff", "Paired t", "Width against t"])


def category_pairs(data, samples, rng):
    """Random pairs of models: for each category, their scores on the questions that both have."""
    scores, codes = data.mean_scores, data.categories.codes
    for _ in range(samples):
        pair = scores[rng.choice(len(scores), 2, replace=False)]
        both = ~np.isnan(pair).any(axis=0)
        yield [pair[:, both & (codes == code)] for code in np.unique(codes[both])]


def holds_at_every_look(wholes, rng, most=500, every=10):
    prob = 1 - 0.05 / len(wholes)
    for whole in wholes:
        chances = (whole[0] - whole[1] == LEADS[:, None]).mean(axis=1)
        counts = rng.multinomial(every, chances, most // every).cumsum(axis=0)
        if any(rules_out(chances @ each, each, counts, prob).any() for each in (LEADS, -LEADS)):
            return False
    return True


def category_table(samples):
    data = cr.read(data_file("mmlu-pro.csv"), category="category", ignore=["src"])
    rows, rng = [], np.random.default_rng(0)
    for size in (20, 100, 500):
        found = [joint_coverage(each, size, rng) for each in category_pairs(data, samples, rng)]
        *shares, width = np.mean(found, axis=0)
        rows.append((size, *(f"{share:.1%}" for share in shares), f"{width:.2f}"))
    held = np.mean([holds_at_every_look(each, rng) for each in category_pairs(data, samples, rng)])
    rows.append(("anytime, every 10 up to 500", f"{held:.1%}", "", "", ""))
    columns = ["Questions per category", "by_category", "Each alone", "Bonferroni paired t"]
    return pd.DataFrame(rows, columns=[*columns, "Width against each alone"])


def false_verdicts(runs):
    rows = []
    for differing in (0.03, 0.2, 0.5):
        counts = looks(0, differing, 2000, runs, np.random.default_rng(0))
        rates = [np.any(clear_of_zero(counts, each), axis=(0, 2)).mean() for each in (True, False)]
        rows.append((f"{differing:.0%}", *(f"{rate:.1%}" for rate in rates)))
    return pd.DataFrame(rows, columns=["Equal models differ on", "anytime=True", "Fixed interval"])


def uneven_clusters(runs):
    """How often equal models get a verdict, with simulated clusters of 1 to 200 questions."""
    rng, misled = np.random.default_rng(0), 0
    for _ in range(runs):
        sizes = np.ceil(200 ** rng.random(1000))
        leads = rng.choice(LEADS, 1000)
        misled += any(
            rules_out(0, side * leads[:n], np.ones(n), 0.95, stake_shares(sizes[:n]))
            for n in range(20, 1001, 20)
            for side in (1, -1)
        )
    return pd.DataFrame({"Uneven clusters, misled": [f"{misled / runs:.1%}"]})


def questions_needed(runs, differing=0.2):
    rows = []
    for gap, most in ((0.02, 30_000), (0.05, 6000), (0.1, 2000)):
        rng = np.random.default_rng(0)
        better = clear_of_zero(looks(gap, differing, most, runs, rng), anytime=True)[0]
        stops = np.where(better.any(axis=1), 10 * (better.argmax(axis=1) + 1), np.inf)
        # The normal approximation's size for a fixed sample with 80% power.
        fixed = (1.96 + 0.8416) ** 2 * (differing - gap**2) / gap**2
        sizes = *np.quantile(stops, [0.5, 0.8], method="higher"), fixed
        rows.append((f"{100 * gap:g}", *(f"{round(size, -1):,.0f}" for size in sizes)))
    columns = ["Gap, points", "anytime: half stop by", "80% stop by", "Fixed sample, 80% power"]
    return pd.DataFrame(rows, columns=columns)


def speed():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.csv") for name in ("old", "new")]
        for path in paths:
            scores = pd.Series(rng.integers(2, size=10_000), name="score")
            scores.rename_axis("question").to_csv(path)
        commands = {
            "import pandas, scipy.stats": ["-c", "import pandas, scipy.stats"],
            "credrank diff, 10,000 questions": ["-m", "credrank", "diff", *paths],
        }
        how = {"check": True, "capture_output": True, "repeats": 5}
        rows = [
            (name, f"{timed(subprocess.run, [sys.executable, *words], **how)[0]:.2f}")
            for name, words in commands.items()
        ]
    return pd.DataFrame(rows, columns=["Command", "Seconds"])


def main():
    studies = {
        "coverage": lambda: coverage_table(4000),
        "categories": lambda: category_table(2000),
        "looking": lambda: false_verdicts(2000),
        "uneven": lambda: uneven_clusters(1000),
        "stopping": lambda: questions_needed(500),
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=studies)
    only = parser.parse_args().only
    for name in [only] if only else studies:
        print(markdown(studies[name]()), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
