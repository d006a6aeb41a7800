import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of something optional; in CI nothing is optional."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared(unavailable):
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("CREDRANK_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        unavailable("the public data sets are absent; name their folder in CREDRANK_DATA")
    return folder.resolve()
