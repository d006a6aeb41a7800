"""`credrank report` on public data: its time beside an earlier commit's, and the page's size."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.against_release import RELEASE, command, in_turn, quickest, sources
from benchmarks.common import markdown
from tests.studies.public_data import data_file

FOOTBALL = "international-football.csv"
JOBS = {
    "SWE-bench Verified": ["swebench-verified.jsonl"],
    "Chatbot Arena": ["chatbot-arena.json"],
    "Football with `--no-dynamic`": [FOOTBALL, "--no-dynamic"],
    "International football": [FOOTBALL],
}


def cost(source, page, arguments):
    """The seconds of the whole command in a new process, and the page's megabytes."""
    took = command(source, "report", *arguments, "-o", page, "-q")
    return took | {"MB": page.stat().st_size / 1e6}


def measure(both, page, only, repeats):
    for title, (name, *flags) in JOBS.items():
        if only in title:
            job = partial(cost, page=page, arguments=[data_file(name), *flags])
            runs = list(map(quickest, in_turn(job, both[1:] if flags else both, repeats)))
            yield {
                "Data": title,
                "CPU seconds": " → ".join(f"{each['cpu']:.1f}" for each in runs),
                "Ratio": "" if flags else f"{runs[0]['cpu'] / runs[1]['cpu']:.2f}",
                "MB": " → ".join(f"{each['MB']:.1f}" for each in runs),
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run counts")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        both = sources(options.commit, Path(temporary))
        rows = measure(both, Path(temporary, "report.html"), options.only, options.repeats)
        print(markdown(pd.DataFrame(rows)))
