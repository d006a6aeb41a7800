"""Several fits of the same data, side by side."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgba

import credrank as cr

LOG = cr.simulate.matches({"ash": 1, "birch": 0, "cedar": -1}, games=600, order_effect=1, seed=0)
QUICK = {"chains": 2, "draws": 200}


@pytest.fixture(scope="module")
def fits():
    return {name: cr.fit(LOG, order_effect=name == "home", **QUICK) for name in ("home", "plain")}


def test_each_fit_scores_as_it_does_alone(fits, tmp_path):
    compared = cr.compare(fits)
    scores, alone = compared.holdout(folds=2), cr.compare(fits["plain"]).holdout(folds=2)
    assert scores.loc["plain", "log_loss"] == pytest.approx(alone.loc["posterior", "log_loss"])
    assert scores.loc["plain", "log_loss_diff"] > 3 * scores.loc["plain", "log_loss_se"]
    assert "'plain' predicts worse" in scores.attrs["verdict"]
    assert compared.summary()["plain"].equals(fits["plain"].summary()["mean"])


def test_the_differences_go_by_cluster_if_any_fit_has_them():
    copies = LOG.take(np.arange(1800) // 9)
    clustered = replace(copies, clusters=np.arange(1800) // 9)

    def error(data):
        both = {"home": cr.fit(copies, order_effect=True, **QUICK)}
        both["plain"] = cr.fit(data, order_effect=False, **QUICK)
        return cr.compare(both).holdout(folds=2).loc["plain", "log_loss_se"]

    assert error(clustered) > 2 * error(copies)  # nine copies make it three times


def test_other_data_and_names_that_are_taken_are_refused(fits):
    with pytest.raises(cr.InputError, match="different data"):
        cr.compare(fits | {"half": cr.fit(LOG.take(np.arange(300)), **QUICK)})
    with pytest.raises(cr.InputError, match="Rename that fit"):
        cr.compare({"elo": fits["home"]})


def test_the_forest_overlays_them_in_the_colours_given(fits):
    ax = cr.plots.forest(fits, colors={"plain": "red"})
    (red,) = (line for line in ax.lines if line.get_color() == "red" and len(line.get_xdata()))
    np.testing.assert_allclose(red.get_xdata(), fits["plain"].summary()["mean"])
    plt.close(ax.figure)
    ax = cr.plots.forest(fits["home"], colors={"birch": "red"})
    assert any(to_rgba("red") in map(tuple, each.get_colors()) for each in ax.collections)
    plt.close(ax.figure)
    with pytest.raises(cr.InputError, match="no fit here"):
        cr.plots.forest(fits, colors={"ash": "red"})
