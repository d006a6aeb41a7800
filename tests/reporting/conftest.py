from functools import cache
from itertools import count

import pytest

import credrank as cr


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Write each source's report once, and give its path."""
    folder, numbers = tmp_path_factory.mktemp("reports"), count()

    @cache
    def write(source, **options):
        return cr.report(source, folder / f"{next(numbers)}.html", progress=False, **options)

    return write
