"""Votes are clustered by a prompt and a judge that have usual names."""

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli.arguments import parser
from credrank.readers.options import from_arguments


def votes(**columns):
    winner = np.random.default_rng(0).choice(["model_a", "model_b"], 600)
    return pd.DataFrame({"model_a": "x", "model_b": "y", "winner": winner, **columns})


ROW = np.arange(600)


@pytest.mark.parametrize(
    ("columns", "counts"),
    [
        ({"Question ID": ROW % 50}, [50]),
        ({"prompt": ROW // 12, "worker": ROW % 12}, [12, 50]),
        ({"prompt": ROW // 12, "rater": ROW // 60}, [10]),  # nested
        ({"prompt": ROW // 12, "judge": ROW % 3}, [50]),
        ({"prompt": np.where(ROW < 20, None, ROW // 20)}, [49]),
        ({"prompt": ROW}, []),
        ({"prompt": ROW % 3}, []),
        ({"scene": ROW % 50}, []),
    ],
)
def test_the_clusters_are_those_that_votes_share(columns, counts):
    log = cr.read(votes(**columns))
    found = [each.max() + 1 for each in (log.clusters, log.crossed_clusters) if each is not None]
    assert found == counts
    assert ("--no-cluster" in str(log.notes)) == bool(counts)


def test_a_prompt_is_found_however_late_it_repeats():
    table = pd.concat([votes(question_id=ROW + 600 * (n % 20), judge=n // 20) for n in range(40)])
    assert cr.read(table).clusters.max() + 1 == 12_000


def test_the_spec_records_the_choice_and_false_turns_it_off():
    table, quick = votes(prompt=ROW // 12, worker=ROW % 12), {"draws": 20, "chains": 1}
    fit = cr.fit(table, **quick)
    assert fit.spec.cluster == "worker,prompt"
    assert cr.fit(table, spec=fit.spec).provenance == fit.provenance
    flags = from_arguments(parser().parse_args(["rank", "votes.csv", "--no-cluster"]))
    for source in (table, fit.data):
        plain = cr.fit(source, **flags, **quick)
        assert (plain.spec.cluster, plain.diagnostics()["corrected"]) == (False, False)
        assert "Clustered" not in str(plain.data.notes)
    assert cr.fit(table, spec=plain.spec).data.clusters is None


def test_a_diff_allows_for_both_clusterings():
    rng = np.random.default_rng(0)
    lead = (
        rng.normal(0, 1.5, 50)[ROW // 12]
        + rng.normal(0, 1.5, 12)[ROW % 12]
        + rng.logistic(size=600)
    )
    table = votes(prompt=ROW // 12, worker=ROW % 12).assign(winner=np.where(lead > 0, "x", "y"))
    widths = [
        np.ptp(cr.diff(table, baseline="x", candidate="y", cluster=by).summary()[["low", "high"]])
        for by in (None, "worker", "prompt")
    ]
    assert widths[0] > max(widths[1:])


def test_blanks_are_no_labels_and_the_spec_still_applies():
    assert cr.read(votes(prompt=np.where(ROW < 9, None, ROW % 2))).clusters is None
    table = votes(prompt=np.where(ROW < 9, None, ROW % 20))
    fit = cr.fit(table, draws=20, chains=1)
    assert "Clustered by 'prompt'" in str(fit.notes)
    assert cr.fit(table, spec=fit.spec).provenance == fit.provenance
