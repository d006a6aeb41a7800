"""Run the notebooks. As a script, store their outputs too."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    # The kernel picks its own inline backend.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    with TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=900, record_timing=False)
        return client.execute(cwd=folder, env=environment)


if __name__ == "__main__":
    for each in NOTEBOOKS:
        nbformat.write(execute(each), each)
