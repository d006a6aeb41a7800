"""The notebooks run, use only the public interface, and are stored with clean outputs."""

import re

import nbformat
import pytest

from tests.notebook_runner import NOTEBOOKS, execute

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def has_a_figure(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    return any("image/png" in output.get("data", {}) for output in outputs)


@each_notebook
def test_it_runs(path, request, monkeypatch):
    if "cr.datasets" in path.read_text(encoding="utf-8"):
        monkeypatch.setenv("CREDRANK_DATA", str(request.getfixturevalue("shared")))
    assert has_a_figure(execute(path))


@each_notebook
def test_it_is_stored_with_outputs_and_without_private_names_or_paths(path):
    notebook = nbformat.read(path, as_version=4)
    assert has_a_figure(notebook)
    for cell in code_cells(notebook):
        assert cell.execution_count
        assert not re.search(r"\._|from credrank", cell.source)
        assert all(output.get("name") != "stderr" for output in cell.outputs)
    assert "site-packages" not in path.read_text(encoding="utf-8")
