"""`diff --fail-on` exits with 0 only beyond doubt, and no fault exits with 0 or 1."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from credrank.cli import main

RIGHT = (np.arange(300) % 4 > 0) * 1.0
BASELINE = pd.DataFrame({"question": np.arange(300) // 3, "score": RIGHT})


@pytest.fixture
def gate(tmp_path, capsys):
    def gate(old, new, *flags, fail_on="worse"):
        paths = [str(tmp_path / name) for name in ("old.csv", "new.csv")]
        old.to_csv(paths[0], index=False)
        new.to_csv(paths[1], index=False)
        status = main(["diff", *paths, "--fail-on", fail_on, *flags])
        output = capsys.readouterr()
        assert (output.out == "") == (status == 2)
        return status

    return gate


CRASHES = {
    "empty scores": BASELINE.assign(score=BASELINE["score"].where(BASELINE["question"] > 30)),
    "empty trials": BASELINE.assign(score=BASELINE["score"].where(np.arange(300) % 3 > 0)),
    "absent trials": BASELINE[(np.arange(300) % 3 > 0) | (np.arange(300) < 30)],
    "one row": BASELINE[1:2],
}


@pytest.mark.parametrize("candidate", CRASHES.values(), ids=CRASHES)
def test_the_gate_never_passes_on_scores_that_the_candidate_lacks(gate, candidate):
    assert [gate(BASELINE, candidate, fail_on=each) for each in ("worse", "unproven")] == [2, 2]
    assert gate(BASELINE, candidate, "--missing", "wrong") == 1
    assert gate(BASELINE, candidate, "--missing", "skip") == 0


def test_counting_failures_says_nothing_of_absent_rows(gate):
    assert gate(BASELINE, CRASHES["one row"], "--missing", "failed") == 2


def test_a_candidate_may_answer_more_than_the_baseline(gate):
    assert gate(BASELINE[:150], BASELINE) == gate(BASELINE, BASELINE) == 0


@pytest.mark.parametrize("metric", ["hallucination", "error_rate", "failed", "drift", "value"])
def test_the_gate_needs_the_direction_of_any_metric_but_success(gate, metric):
    old, new = (BASELINE.assign(score=s).rename(columns={"score": metric}) for s in (0, RIGHT))
    assert gate(old, new) == 2
    assert gate(old, new, "--score-range=1,0") == 1
    assert gate(old, new, "--score-range=0,1") == 0


@pytest.mark.parametrize("metric", ["acc", "passed", "pass@1", "exact_match", "F1"])
def test_a_metric_of_success_needs_no_flag(gate, metric):
    old, new = (BASELINE.assign(score=s).rename(columns={"score": metric}) for s in (RIGHT, 0))
    assert (gate(old, new), gate(new, old)) == (1, 0)


def test_accuracy_is_never_set_against_error(gate):
    old, new = (BASELINE.rename(columns={"score": name}) for name in ("acc", "error"))
    assert gate(old, new) == gate(old, new, "--score-range=0,1") == 2


@pytest.mark.parametrize("fault", [MemoryError, RecursionError, KeyError, SystemExit(0)])
def test_a_crash_is_neither_a_pass_nor_a_failure(gate, monkeypatch, fault):
    def crash(*_, **__):
        raise fault

    monkeypatch.setattr("credrank.api.diff", crash)
    assert gate(BASELINE, BASELINE) == 2


@pytest.mark.parametrize("redirection", [">&-", ">&- 2>&-", ">/dev/full"])
def test_an_output_that_cannot_be_written_exits_with_2(tmp_path, redirection):
    for name in ("old.csv", "new.csv"):
        BASELINE.to_csv(tmp_path / name, index=False)
    code = "import sys; from credrank.cli import main; sys.exit(main())"
    line = f'"$0" -c "{code}" diff old.csv new.csv --fail-on worse {redirection}'
    done = subprocess.run(["sh", "-c", line, sys.executable], cwd=tmp_path, capture_output=True)
    assert done.returncode == 2
