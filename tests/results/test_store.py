"""Saved fits."""

import json
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import credrank as cr
from credrank.results.store import FORMAT_VERSION
from tests.support import assert_mode_of_its_model

SAVED = Path(__file__).parent / "saved"
REWORDED = {"speak of": "apply to", "are weighed": "are weighted", "95% HDI": "95% interval"}
ADDED = r", so unequal that they count as [\d.]+"


def assert_same_fit(loaded, fit):
    pd.testing.assert_frame_equal(loaded.summary(), fit.summary(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.effects(), fit.effects(), check_exact=True)
    pd.testing.assert_frame_equal(cr.compare(loaded).summary(), cr.compare(fit).summary())
    assert (loaded.provenance, loaded.spec) == (fit.provenance, fit.spec)
    assert (loaded.warnings, loaded.notes) == (fit.warnings, fit.notes)
    assert loaded.data.notes == fit.data.notes


def test_every_kind_of_fit_comes_back_whole(rich_fit, responses_fit, tmp_path, monkeypatch):
    data = responses_fit.data
    counts = cr.Responses.from_array(data.successes, out_of=3, cluster=np.arange(100) // 2)
    others = [cr.fit(each, draws=50) for each in (counts, data.win_table(), np.ones((2, 3)))]
    monkeypatch.setattr("credrank.inference.engines.base.sample", None)
    for fit in (rich_fit, responses_fit, *others):
        fit.save(tmp_path / "fit.nc")
        assert_same_fit(cr.load(tmp_path / "fit.nc"), fit)
    assert [path.name for path in tmp_path.iterdir()] == ["fit.nc"]


def test_unused_columns_are_not_passed_on(rich_fit):
    assert list(rich_fit.data.covariates) == ["length/words"]


def test_every_format_version_has_files():
    versions = {path.stem.rpartition("-v")[2] for path in SAVED.glob("*.nc")}
    assert versions == {str(version + 1) for version in range(FORMAT_VERSION)}


@pytest.mark.parametrize("name", [path.stem for path in sorted(SAVED.glob("*.nc"))])
def test_saved_files_say_what_they_said_when_they_were_made(name, tmp_path):
    fit = cr.load(SAVED / f"{name}.nc")
    fit.save(tmp_path / "again.nc")
    assert_same_fit(cr.load(tmp_path / "again.nc"), fit)
    recorded = pd.read_csv(SAVED / f"{name}.csv", index_col=0, converters={0: str})
    pd.testing.assert_frame_equal(fit.summary()[recorded.columns], recorded, check_dtype=False)
    assert len(cr.compare(fit).summary()) == len(recorded)
    said = json.loads((SAVED / "said.json").read_text(encoding="utf-8"))[name]
    notes = said["notes"]
    for old, new in REWORDED.items():
        notes = [note.replace(old, new) for note in notes]
    warnings = [re.sub(ADDED, "", each) for each in fit.warnings]
    assert (warnings, list(fit.notes)) == ([re.sub(ADDED, "", w) for w in said["warnings"]], notes)
    assert fit.effects()["mean"].to_dict() == pytest.approx(said["effects"])
    assert fit.provenance["data_sha256"] == said["data_sha256"]
    # The free variables follow from the draws through the correction that the file holds.
    squares = {name: (fit.idata.posterior[name].values ** 2).mean() for name in said["free"]}
    assert squares == pytest.approx(said["free"], rel=1e-5)
    for method, columns in said.get("tables", {}).items():
        table = getattr(fit, method)()[list(columns)]
        np.testing.assert_allclose(table.astype(float), pd.DataFrame(columns), rtol=1e-5)
    if fit.spec.dynamic:
        assert fit.history()["date"].nunique() == 4
    assert_mode_of_its_model(fit)


def test_version_1_keeps_how_the_data_was_read():
    fit = cr.load(SAVED / "clustered-v1.nc")
    assert fit.spec.cluster is True
    assert any("covariates 'length'" in warning for warning in fit.warnings)


def test_a_failed_save_leaves_the_old_file(responses_fit, rich_fit, tmp_path, monkeypatch):
    path = tmp_path / "fit.nc"
    responses_fit.save(path)
    before = path.read_bytes()

    def interrupted(scratch, content):
        scratch.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rich_fit.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_files_that_are_not_whole_fits(responses_fit, tmp_path):
    good, path = tmp_path / "good.nc", tmp_path / "bad.nc"
    responses_fit.save(good)
    content = good.read_bytes()
    draw = responses_fit.idata.posterior["strength"].values[0, 0, 0].tobytes()
    for broken in (content[: len(content) // 2], b"", b"a,b\n", content.replace(draw, bytes(8))):
        path.write_bytes(broken)
        with pytest.raises(cr.InputError, match="truncated or damaged"):
            cr.load(path)
    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(cr.InputError, match="not a fit that credrank saved"):
        cr.load(path)
    shutil.copy(good, path)
    with h5py.File(path, "r+") as file:
        file.attrs["credrank_format"] = FORMAT_VERSION + 1
    with pytest.raises(cr.InputError, match=f"format version {FORMAT_VERSION + 1}.*Upgrade"):
        cr.load(path)
    with pytest.raises(cr.InputError, match="no file"):
        cr.load(tmp_path / "absent.nc")


def test_a_saved_fit_is_a_source_and_keeps_its_permissions(responses_fit, tmp_path):
    path = tmp_path / "fit.nc"
    path.touch(mode=0o600)
    responses_fit.save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert cr.compare(path).summary().equals(cr.compare(responses_fit).summary())
    with pytest.raises(cr.InputError, match="seed cannot apply"):
        cr.compare(path, seed=1)
    with pytest.raises(cr.InputError, match=r"credrank\.load"):
        cr.fit(path)
