from pathlib import Path

import pytest

from credrank.readers.source import read


@pytest.fixture
def write(tmp_path):
    """Write a file, and return its path."""

    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def read_csv(write):
    """Read CSV text in which ' / ' stands for a line break."""
    return lambda text, **options: read(write("t.csv", text.replace(" / ", "\n") + "\n"), **options)


@pytest.fixture(scope="session")
def logs():
    """What the real harnesses wrote for mock models; see the README there."""
    return Path(__file__).parent / "logs"
