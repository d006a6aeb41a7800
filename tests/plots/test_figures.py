import io
import warnings
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

import credrank as cr
from credrank.plots.lettering import MissingFontWarning, as_typed, label
from credrank.plots.panel import blank_sheet
from credrank.plots.style import span
from tests.plots import support

# Those that draw the players of any fit.
PLOTS = sorted(
    {*cr.plots.__all__}
    - {"calibration", "categories", "category_forest", "critical_difference", "diff", "history"}
    - {"check", "effects", "frontier", "judges", "settling"}
)
ROW_PLOTS = [name for name in PLOTS if name != "trajectory"]


def drawn(name, source, **options):
    return getattr(cr.plots, name)(source, ax=blank_sheet(), **options)


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def artist(ax, name):
    (found,) = [each for each in ax.get_children() if each.get_label() == name]
    return found


def ends(ax, name):
    return np.array(artist(ax, name).get_segments())[:, :, 0]


def notes(ax):
    (found,) = [text for text in ax.texts if text.get_gid() == "notes"]
    return " ".join(found.get_text().split())


def cells(ax, name):
    """The (row, column) of each cell of one class, from 0."""
    middles = [path.vertices[:4].mean(axis=0) for path in artist(ax, name).get_paths()]
    return {(round(y), round(x) - 1) for x, y in middles}


def assert_all_inside(ax):
    figure = ax.figure
    figure.draw_without_rendering()
    parts = [*ax.get_yticklabels(), *ax.texts, ax.get_legend(), ax._left_title, ax.xaxis.label]
    for part in parts:
        corners = part.get_window_extent().corners()
        assert all(figure.bbox.padded(1).contains(*corner) for corner in corners), part


@pytest.mark.parametrize("name", PLOTS)
def test_each_plot_returns_its_axes_says_its_scope_and_changes_no_settings(name):
    fit, before = support.ladder(), dict(matplotlib.rcParams.copy())
    ax = Figure().subplots()
    assert getattr(cr.plots, name)(fit, ax=ax) is ax
    assert tuple(ax.figure.get_size_inches()) == tuple(before["figure.figsize"])
    assert dict(matplotlib.rcParams.copy()) == before
    assert fit.notes[0] in notes(ax)
    if name in ROW_PLOTS:
        assert names(ax) == list(fit.summary().index)
        assert not any(text.get_parse_math() for text in ax.get_yticklabels())
        assert_all_inside(ax)


def test_without_axes_a_plot_opens_a_pyplot_figure():
    ax = cr.plots.forest(support.ladder())
    assert pyplot.gcf() is ax.figure
    assert_all_inside(ax)
    pyplot.close(ax.figure)


def test_tight_layout_still_works_on_the_users_figure():
    ax = cr.plots.forest(support.ladder(), ax=Figure().subplots())
    ax.figure.tight_layout()
    assert_all_inside(ax)


def test_the_forest_agrees_with_the_table_where_cells_are_missing():
    fit = support.with_missing_cells()
    ax, table = drawn("forest", fit), fit.summary()
    np.testing.assert_allclose(artist(ax, "Mean").get_xdata(), table["mean"])
    np.testing.assert_allclose(ends(ax, "95% HDI"), table[["hdi_low", "hdi_high"]])
    draws = fit.idata.posterior["strength"].sel(player=names(ax)).values.reshape(-1, 4)
    low, high = ends(ax, "50% HDI").T
    np.testing.assert_allclose(((draws >= low) & (draws <= high)).mean(axis=0), 0.5, atol=2 / 4000)
    texts = [text.get_text() for text in ax.texts]
    assert "marginal" in texts
    assert {f"{row.rank_low}\N{EN DASH}{row.rank_high}" for row in table.itertuples()} <= set(texts)


def test_bands_follow_the_tiers():
    fit = support.ladder()
    assert list(fit.summary()["tier"]) == [1, 1, 2, 3]
    bands = [(band.get_y(), band.get_height()) for band in drawn("forest", fit).patches]
    assert bands == [(-0.5, 2), (2.5, 1)]


def test_the_elo_scale_gives_400_points_to_tenfold_odds():
    fit, last = support.ladder(), support.ODD_NAMES[-1]
    points = artist(drawn("forest", fit, scale="elo", reference=last), "Mean").get_xdata()
    odds = np.exp(fit.summary(reference=last)["mean"])
    np.testing.assert_allclose(points, 1500 + 400 * np.log10(odds))
    assert points[-1] == 1500


def test_top_and_players_choose_the_rows_and_the_title_says_so():
    fit = support.ladder()
    order = list(fit.summary().index)
    top, some = drawn("forest", fit, top=2), drawn("forest", fit, players=[order[3], order[1]])
    assert (names(top), names(some)) == (order[:2], order[1::2])
    assert top.get_title("left").endswith(": top 2 of 4 players")
    assert some.get_title("left").endswith(": 2 of 4 players")
    assert names(drawn("forest", fit, top=99)) == order
    assert drawn("forest", fit, caption=False).get_title("left") == ""
    assert drawn("forest", fit, caption="Mine").get_title("left") == "Mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "top must be a whole number"),
        ({"top": 2, "players": ["=1+1"]}, "not both"),
        ({"players": ["=1+2"]}, "Did you mean '=1\\+1'"),
        ({"players": []}, "from 1 to 400 players"),
        ({"scale": "logit"}, "'log-odds', 'elo'"),
        ({"prob": 95}, "between 0 and 1"),
        ({"ax": Figure()}, "one matplotlib Axes"),
    ],
)
def test_bad_options_are_named_and_leave_no_figure_open(options, message):
    before = pyplot.get_fignums()
    with pytest.raises(cr.InputError, match=message):
        cr.plots.forest(support.ladder(), **options)
    assert pyplot.get_fignums() == before


def test_data_is_not_a_fit():
    with pytest.raises(cr.InputError, match=r"Call credrank\.fit first"):
        cr.plots.forest(support.ladder().data)


def test_a_density_has_the_shape_of_its_draws():
    fit = support.ladder()
    ax = drawn("densities", fit, top=1)
    x, y = ax.lines[0].get_data()
    draws = fit.idata.posterior["strength"].sel(player=names(ax)[0]).values.ravel()
    exact, height = stats.gaussian_kde(draws)(x), y.max() - y
    # Binning moves a draw by at most 0.04 sd, and a normal curve's slope is at most 0.61 a sd.
    np.testing.assert_allclose(height / height.max(), exact / exact.max(), atol=0.025)


def test_the_reference_players_density_is_a_spike():
    fit = support.ladder()
    spike = drawn("densities", fit, reference=support.ODD_NAMES[-1]).lines[-1]
    assert list(spike.get_xdata()) == [0, 0]


def test_both_kinds_of_rank_interval_are_drawn_and_named():
    fit = support.with_missing_cells()
    ax, bounds = drawn("rank_intervals", fit), fit.rank_intervals()
    for kind in ("marginal", "simultaneous"):
        expected = bounds[[f"{kind}_low", f"{kind}_high"]]
        np.testing.assert_array_equal(ends(ax, f"95% {kind}").round(), expected)


def test_the_heat_map_prints_the_rank_probabilities():
    fit = support.with_missing_cells()
    matrix, ax = fit.rank_probabilities().to_numpy(), drawn("rank_probabilities", fit)
    printed = np.zeros((4, 4))
    for text in ax.texts[:-1]:
        rank, row = text.get_position()
        printed[round(row), round(rank) - 1] = float(text.get_text().rstrip("%")) / 100
    np.testing.assert_allclose(printed, np.where(matrix >= 0.01, matrix, 0), atol=0.00501)
    assert cells(ax, "Over 50%") == set(map(tuple, np.argwhere(matrix >= 0.5)))


def test_the_matrix_marks_clear_pairs_and_those_that_rest_on_the_prior():
    fit = support.two_groups()
    ax = drawn("pairwise", fit)
    ash, birch, cedar, dogwood = map(names(ax).index, ["ash", "birch", "cedar", "dogwood"])
    assert cells(ax, "Clearly above") == {(ash, birch)}
    assert cells(ax, "Clearly below") == {(birch, ash)}
    across = {(a, b) for a in (ash, birch) for b in (cedar, dogwood)}
    assert cells(ax, "Prior alone") == across | {(b, a) for a, b in across}
    printed = {text.get_position(): text.get_text() for text in ax.texts}
    shown = float(printed[cedar + 1, ash].rstrip("%"))
    assert shown == pytest.approx(100 * fit.prob_better("ash", "cedar"), abs=0.501)


@pytest.mark.parametrize("name", ROW_PLOTS)
def test_players_of_another_group_are_marked(name):
    ax = drawn(name, support.two_groups())
    marked = {names(ax)[round(text.xy[1])] for text in ax.texts if text.get_text() == "†"}
    assert marked == {"cedar", "dogwood"}
    assert "rests on the prior alone" in notes(ax)


def test_a_figure_of_an_unconverged_fit_says_so():
    assert "failed its convergence checks" in notes(drawn("forest", support.unconverged()))
    assert "convergence" not in notes(drawn("forest", support.ladder()))


@pytest.mark.parametrize(("first", "last"), [("ash", "birch"), ("birch", "ash")])
def test_the_figures_show_that_elo_favours_whoever_won_last(first, last):
    compared = support.streaks(first, last)
    ax = drawn("comparison", compared)
    elo = dict(zip(names(ax), artist(ax, "Elo").get_xdata(), strict=True))
    assert elo[last] > 0 > elo[first]
    assert (ends(ax, "50% HDI") * [-1, 1] > 0).all()

    games, path = artist(drawn("trajectory", compared, player=first), "Elo").get_data()
    assert (games[path.argmax()], games[-1]) == (10, 20)
    assert path[-1] == pytest.approx(elo[first])

    order = drawn("order_sensitivity", compared)
    assert ends(order, "Elo").tolist() == [[1, 2], [1, 2]]
    assert artist(order, "Elo in the given order").get_xdata()[names(order).index(last)] == 1


def test_at_a_low_level_the_inner_band_leaves_the_outer_one_showing():
    ax = drawn("comparison", support.streaks("ash", "birch"), prob=0.5)
    assert (np.diff(ends(ax, "25% HDI")) < np.diff(ends(ax, "50% HDI"))).all()


def test_order_sensitivity_draws_ratings_too():
    compared = support.streaks("ash", "birch")
    spread = compared.order_sensitivity(per_player=True).loc["glicko", ["low", "high"]]
    ax = drawn("order_sensitivity", compared, scale="log-odds")
    np.testing.assert_allclose(ends(ax, "Glicko"), spread)


def test_a_player_without_games_gets_no_updaters_mark():
    fit = cr.fit(support.matches(("ash", "birch", 7, 3), players=["ash", "birch", "idle"]))
    ax = drawn("comparison", fit)
    assert list(np.isnan(artist(ax, "Glicko").get_xdata())) == [n == "idle" for n in names(ax)]


def test_names_are_never_taken_for_tex():
    fit = cr.fit(support.matches((r"$\oops{$", "b", 7, 3)))
    for ax in (
        drawn("trajectory", fit, player=r"$\oops{$"),
        drawn("forest", fit, reference=r"$\oops{$"),
        drawn("densities", fit, reference=r"$\oops{$"),
        drawn("pairwise", fit),
    ):
        ax.figure.savefig(file := io.StringIO(), format="svg")
        assert r"$\oops{$" in file.getvalue()


def test_other_scripts_borrow_an_installed_font_or_warn():
    with warnings.catch_warnings(action="error"):
        # Only the STIX fonts that ship with matplotlib, not DejaVu Sans, have this letter.
        assert len(as_typed(["\N{MATHEMATICAL SCRIPT CAPITAL A}"])["fontfamily"]) == 2
    with pytest.warns(MissingFontWarning, match="No installed font"):
        as_typed(["\U0003fff0"])


def test_control_characters_are_spelled_and_endless_names_keep_both_ends():
    assert label("a\nb") == r"a\nb"
    assert label("a" * 500 + "z") == "a" * 40 + "…" + "a" * 38 + "z"


def test_134_long_names_are_whole_legible_and_apart(shared):
    fit = support.swebench(shared)
    ax = drawn("forest", fit)
    assert names(ax) == list(fit.summary().index)
    assert_all_inside(ax)
    boxes = [text.get_window_extent() for text in ax.get_yticklabels()]
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))
    assert min(text.get_fontsize() for text in ax.get_yticklabels()) >= 8


def test_in_one_column_of_a_paper_long_names_go_above_their_rows(shared):
    ax = Figure(figsize=(3.3, 4), layout="constrained").subplots()
    cr.plots.forest(support.swebench(shared), top=6, ax=ax)
    assert_all_inside(ax)
    assert ax.get_position().width > 0.8


@pytest.mark.parametrize("name", sorted(ROW_PLOTS))
def test_a_plot_takes_its_source_by_name_and_draws_one_player(name):
    ax = getattr(cr.plots, name)(source=support.ladder(), top=1, ax=Figure().subplots())
    assert names(ax) == [support.ladder().summary().index[0]]


def test_the_forest_prints_simultaneous_ranks_on_request():
    fit = support.with_missing_cells()
    texts = {text.get_text() for text in drawn("forest", fit, prob=0.4, simultaneous=True).texts}
    table = fit.summary(0.4, simultaneous=True)
    assert not table["rank_high"].equals(fit.summary(0.4)["rank_high"])
    assert {"simultaneous", *map(span, table["rank_low"], table["rank_high"])} <= texts


def test_the_inner_bar_never_hides_the_interval_asked_for():
    ax = drawn("forest", support.ladder(), prob=0.4)
    assert (np.diff(ends(ax, "20% HDI")) < np.diff(ends(ax, "40% HDI"))).all()


def test_a_caption_counts_the_warnings_about_the_data():
    assert "warning about its data" in notes(drawn("forest", support.two_groups()))
    assert "about its data" not in notes(drawn("forest", support.ladder()))
