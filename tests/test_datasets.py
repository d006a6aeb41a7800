"""Public data sets, from a local folder and from a server of the test's own."""

import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

import credrank as cr
from credrank import datasets

CONTENT = b"winner,loser\nash,birch\n"


@pytest.mark.parametrize("name", datasets.catalog().index)
def test_each_set_loads_from_a_folder_with_its_credit(name, shared, monkeypatch):
    monkeypatch.setenv("CREDRANK_DATA", str(shared))
    data, entry = datasets.load(name), datasets.catalog().loc[name]
    assert f"{len(data.players)} " in entry["content"]
    assert entry["licence"] in data.notes[0]


def test_a_folder_without_the_right_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDRANK_DATA", str(tmp_path))
    with pytest.raises(cr.InputError, match=r"llmfao\.csv is absent"):
        datasets.load("llmfao")
    (tmp_path / "llmfao.csv").write_bytes(CONTENT)
    with pytest.raises(cr.InputError, match="wrong SHA-256"):
        datasets.load("llmfao")
    with pytest.raises(cr.InputError, match="'swebench-verified'"):
        datasets.load("swebench")


def test_downloads_are_checked_and_kept(tmp_path, monkeypatch):
    real = datasets._SOURCES["llmfao"]
    served = tmp_path / "site" / real.repository / real.commit / real.path
    served.parent.mkdir(parents=True)
    served.write_bytes(CONTENT)
    small = real._replace(file="small.csv", sha256=hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(datasets._SOURCES, "small", small)
    monkeypatch.delenv("CREDRANK_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(datasets, "_HOST", f"http://127.0.0.1:{server.server_port}")
        try:
            assert datasets.load("small").players == ("ash", "birch")
            with pytest.raises(cr.InputError, match="SHA-256 is wrong"):
                datasets.load("llmfao")
        finally:
            server.shutdown()
    assert datasets.fetch("small").read_bytes() == CONTENT
    with pytest.raises(cr.InputError, match=r"Connect to the network, or save .* CREDRANK_DATA"):
        datasets.load("llmfao")
