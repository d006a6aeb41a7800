"""`credrank report` on public data: its time beside an earlier commit's, and the page's size."""

import argparse
import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.against_release import RELEASE, check_out
from benchmarks.common import ROOT, data_file, markdown

FOOTBALL = "international-football.csv"
JOBS = {
    "SWE-bench Verified": ["swebench-verified.jsonl"],
    "Chatbot Arena": ["chatbot-arena.json"],
    "International football": [FOOTBALL],
    "Football with `--dynamic`": [FOOTBALL, "--dynamic"],
}


def cost(source, page, *arguments):
    """The CPU seconds of the whole command in a new process, and the page's megabytes."""

    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = spent()
    command = [sys.executable, "-m", "credrank", "report", *map(str, arguments), "-o", page, "-q"]
    environment = os.environ | {"PYTHONPATH": str(source / "src")}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return spent() - start, page.stat().st_size / 1e6


def measure(earlier, page, only, repeats):
    for source in (earlier, ROOT):  # compile the kernels first
        cost(source, page, ROOT / "docs" / "simulated-eval.csv")
    for title, (name, *flags) in JOBS.items():
        if only in title:
            sources = [ROOT] if flags else [earlier, ROOT]
            runs = [
                [cost(each, page, data_file(name), *flags) for each in sources]
                for _ in range(repeats)
            ]
            seconds, sizes = zip(*map(min, zip(*runs, strict=True)), strict=True)
            yield {
                "Data": title,
                "CPU seconds": " → ".join(map("{:.1f}".format, seconds)),
                "Ratio": "" if flags else f"{seconds[0] / seconds[1]:.2f}",
                "MB": " → ".join(map("{:.1f}".format, sizes)),
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--repeats", type=int, default=2, help="the quickest run counts")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the earlier commit")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        earlier = check_out(options.commit, folder / options.commit)
        rows = measure(earlier, Path(temporary, "report.html"), options.only, options.repeats)
        print(markdown(pd.DataFrame(rows)))
