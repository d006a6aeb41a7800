"""A mistyped keyword is named at once, by the function that was called."""

import inspect

import pytest

import credrank as cr

MODULES = (cr, cr.datasets, cr.plots, cr.rank)
FUNCTIONS = {
    f"{module.__name__}.{name}": function
    for module in MODULES
    for name in module.__all__
    if inspect.isfunction(function := getattr(module, name))
}
FORWARDING = [
    name
    for name, function in FUNCTIONS.items()
    if inspect.unwrap(function).__code__.co_flags & inspect.CO_VARKEYWORDS
]


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        *((name, "clusters", "cluster") for name in FORWARDING),
        ("credrank.fit", "prior_std", "prior_sd"),
        ("credrank.report", "draw", "draws"),
        ("credrank.compare", "setting", "settings"),
        ("credrank.elo", "k", "K"),
        ("credrank.rank.glicko", "return_score", "return_scores"),
        ("credrank.plots.forest", "axes", "ax"),
    ],
)
def test_the_error_names_the_function_and_the_nearest_keyword(name, typed, meant):
    called = name.rpartition(".")[2]
    with pytest.raises(TypeError, match=rf"^{called}\(\) .* '{typed}'.* keyword is '{meant}'\."):
        FUNCTIONS[name]("a file that is never opened", **{typed: 1})


def test_a_keyword_of_another_function_is_not_passed_on():
    with pytest.raises(TypeError, match=r"^build_model\(\) .* 'draws'"):
        cr.build_model([[1], [0]], draws=10)
    with pytest.raises(TypeError, match=r"^compare\(\) .* 'K'.*settings="):
        cr.compare([[1], [0]], K=4)
