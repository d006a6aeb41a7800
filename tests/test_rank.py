import inspect

import numpy as np
import pytest

from credrank import rank
from credrank.errors import InputError

NAMES = ["elo", "trueskill", "glicko"]
SETTINGS = [
    ("elo", {}),
    ("elo", {"K": 5.5, "initial_rating": -20.0}),
    ("elo", {"K": 150, "initial_rating": 1000}),
    ("trueskill", {}),
    ("trueskill", {"mu_initial": 3.0, "sigma_initial": 2.0, "beta": 1.5, "tau": 0.6}),
    ("trueskill", {"draw_margin": 0.74}),
    ("trueskill", {"draw_margin": 4.0, "tau": 0.0}),
    ("glicko", {"return_deviation": True}),
    ("glicko", {"initial_rating": 0.0, "initial_rd": 80.0, "c": 30.0, "return_deviation": True}),
    ("glicko", {"initial_rd": 500.0, "c": 90.0, "rd_max": 160.0, "return_deviation": True}),
]
R = np.array([[1, 1, 1], [1, 0, 1], [1, 0, 1], [0, 0, 0]])


@pytest.fixture(scope="module")
def scorio(unavailable):
    try:
        import scorio.rank
    except ImportError:
        unavailable("scorio is not installed")
    return scorio.rank


def tensors():
    rng = np.random.default_rng(0)
    for shape in [(2, 1, 1), (2, 9, 4), (3, 1, 12), (5, 6, 3), (9, 7, 1)]:
        yield (rng.random(shape) < rng.uniform(0.2, 0.8, (shape[0], 1, 1))).astype(int)
    yield rng.random((4, 12)) < 0.5
    yield np.zeros((3, 2, 2))
    # Whole trials without a decisive game still count towards drift.
    yield np.dstack([R * 0, R, R * 0, R * 0 + 1, R[::-1], R * 0])


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours[0], theirs[0])
    np.testing.assert_allclose(ours[1:], theirs[1:], rtol=0, atol=1e-9)


@pytest.mark.parametrize("ties", ["skip", "draw", "correct_draw_only"])
@pytest.mark.parametrize(("name", "settings"), SETTINGS)
def test_values_equal_scorio(scorio, name, settings, ties):
    keywords = {**settings, "tie_handling": ties, "return_scores": True}
    for tensor in tensors():
        assert_same(*(getattr(peer, name)(tensor, **keywords) for peer in (rank, scorio)))


@pytest.mark.parametrize("name", NAMES)
def test_arguments_equal_scorio(scorio, name):
    def positional(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind is not p.KEYWORD_ONLY]

    assert positional(getattr(rank, name)) == positional(getattr(scorio, name))


@pytest.mark.parametrize("method", ["competition", "competition_max", "dense", "avg"])
@pytest.mark.parametrize("step", [1e-13, 3e-13, 2e-12])
def test_near_ties_share_ranks_as_in_scorio(scorio, method, step):
    ladder = np.tri(4, 3, -1)
    keywords = {"K": step, "initial_rating": 0, "method": method, "return_scores": True}
    assert_same(rank.elo(ladder, **keywords), scorio.elo(ladder, **keywords))


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("competition", [1, 2, 2, 4]),
        ("competition_max", [1, 3, 3, 4]),
        ("dense", [1, 2, 2, 3]),
        ("avg", [1, 2.5, 2.5, 4]),
    ],
)
def test_rank_methods(method, expected):
    ranks = rank.glicko(R.tolist(), method=method)
    assert ranks.tolist() == expected
    assert ranks.dtype == np.array(expected).dtype


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        ([[1, 0], [0.5, 1]], r"binary.*R\[1, 0\] is 0.5"),
        (R * 2, "binary.* is 2"),
        (np.where(R, 1, np.nan), "binary.* is nan"),
        (np.ma.masked_equal(R, 0), "binary.* is nan"),
        (R.astype(str), "real numbers"),
        ([[1, 0], [1]], "rectangular"),
        (R[:1], "one player"),
        (R[:, :0], "no questions"),
        (np.zeros((2, 2, 0)), "no trials"),
        (R[0], "shape"),
    ],
)
def test_bad_tensors_name_the_cause(name, tensor, cause):
    with pytest.raises(InputError, match=cause):
        getattr(rank, name)(tensor)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("elo", "K", 0),
        ("elo", "K", "3"),
        ("elo", "initial_rating", np.nan),
        ("elo", "method", "ordinal"),
        ("elo", "tie_handling", "half"),
        ("elo", "tie_handling", None),
        ("trueskill", "mu_initial", np.inf),
        ("trueskill", "sigma_initial", 0),
        ("trueskill", "beta", 0),
        ("trueskill", "tau", -1),
        ("trueskill", "draw_margin", -1),
        ("glicko", "initial_rd", 0),
        ("glicko", "c", -1),
        ("glicko", "rd_max", 0),
    ],
)
def test_bad_parameters_are_named(name, key, value):
    with pytest.raises(ValueError, match=f"^{key} "):
        getattr(rank, name)(R, **{key: value})


def test_overflow_is_an_error_and_not_a_ranking():
    with pytest.raises(InputError, match="overflowed"):
        rank.elo(R, K=1e308, initial_rating=1.7e308)
