import numpy as np
import pandas as pd
import pytest
import xarray as xr

from credrank.errors import InputError
from credrank.readers.source import read

SCORES = np.arange(24).reshape(2, 3, 4) / 24


def test_arrays_lists_and_their_files(tmp_path, write):
    np.save(tmp_path / "t.npy", np.asfortranarray(SCORES))
    np.savez_compressed(tmp_path / "t.npz", only=SCORES)
    listed = write("t.json", str(SCORES.tolist()))
    for source in (SCORES, SCORES.tolist(), tmp_path / "t.npy", tmp_path / "t.npz", listed):
        data = read(source, players=["x", "y"])
        assert data.players == ("x", "y")
        assert np.array_equal(data.scores, SCORES)


def test_several_arrays_need_a_key(tmp_path):
    np.savez(path := tmp_path / "t.npz", math=SCORES, code=1 - SCORES)
    with pytest.raises(InputError, match=r"'math', 'code'.*--key math"):
        read(path)
    with pytest.raises(InputError, match="'art'; use one of 'math', 'code'"):
        read(path, key="art")
    assert np.array_equal(read(path, key="code").scores, 1 - SCORES)


def test_objects_are_never_unpickled(tmp_path):
    objects = np.array([[{}], [{}]], dtype=object)
    np.save(tmp_path / "t.npy", objects)
    np.savez(tmp_path / "t.npz", objects)
    for name in ("t.npy", "t.npz"):
        with pytest.raises(InputError, match="pickled objects"):
            read(tmp_path / name)


def test_a_huge_array_is_refused_by_its_header(tmp_path):
    with (tmp_path / "t.npy").open("wb") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (100, 10**6, 10**4)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(InputError, match="the limit is 100,000,000"):
        read(tmp_path / "t.npy")


def test_numbers_over_one_need_a_meaning():
    with pytest.raises(InputError, match=r"--score-range.*--out-of.*--layout matrix"):
        read([[4, 2], [1, 3]])
    assert read([[4, 2], [1, 3]], max_score=4).accuracy.tolist() == [0.75, 0.5]
    assert read([[4, 2], [1, 3]], out_of=4).trials.sum() == 16
    assert read([[4, 2], [1, 3]], layout="matrix").wins.values.tolist() == [[0, 2], [1, 0]]
    assert read([[0, 2], [1, 0]]).wins.values.tolist() == [[0, 2], [1, 0]]


def test_xarray_dimensions_go_by_name():
    coords = {"model": ["x", "y"], "task": list("qrs"), "passage": ("task", list("pop"))}
    array = xr.DataArray(SCORES, dims=["model", "task", "draw"], coords=coords)
    data = read(array.transpose("draw", "task", "model"), cluster="passage")
    assert (data.players, data.questions) == (("x", "y"), ("q", "r", "s"))
    assert np.array_equal(data.scores, SCORES)
    assert data.clusters.tolist() == [0, 1, 0]


def test_xarray_dimensions_are_not_guessed():
    array = xr.DataArray(SCORES[..., 0].T, dims=["u", "v"])
    with pytest.raises(InputError, match=r"dimensions 'u', 'v'.*--player"):
        read(array)
    assert read(array, player="v").players == ("0", "1")


def test_single_precision_scores_that_differ_by_the_tolerance_are_tied():
    tenths = np.arange(-2000, 2000)
    scores = (np.array([tenths, tenths + 1]) / 10).astype(np.float32)
    scores[1, -1] += 0.001
    wide = pd.DataFrame(scores.T, columns=["x", "y"]).rename_axis("question")
    long = wide.reset_index().melt("question", var_name="model", value_name="score")
    turned = wide[-5:].T.rename_axis("model")
    for source in (scores, wide, long, turned, long.astype({"score": "Float32"})):
        data = read(source, better="higher", tolerance=np.float32(0.1), missing="wrong")
        assert (data.tolerance, data.win_table().wins.to_numpy().sum()) == (0.1, 1)
