"""Each allowance of the correction earns its place."""

import pytest

from tests.studies.allowances import ALLOWANCES, with_and_without
from tests.support import assert_between


@pytest.mark.parametrize("name", ALLOWANCES)
def test_each_allowance_acts_in_its_world(name):
    """With the same data and seeds, an allowance that did nothing would change no draw."""
    kept, removed = with_and_without(ALLOWANCES[name], 5)
    assert not kept.width.equals(removed.width)


@pytest.mark.study
@pytest.mark.parametrize("name", [name for name in ALLOWANCES if name != "Floor"])
def test_coverage_fails_without_each_allowance(name):
    kept, removed = with_and_without(ALLOWANCES[name], ALLOWANCES[name].repeats)
    assert_between(kept.held, 0.92)
    assert removed.held.mean() + 3 * removed.held.sem() < 0.95
    gain = kept.held.astype(float) - removed.held
    assert gain.mean() > 3 * gain.sem()


@pytest.mark.study
def test_without_the_floor_intervals_that_are_wide_enough_get_wider():
    kept, removed = with_and_without(ALLOWANCES["Floor"], 40)
    assert_between(kept.held, 0.95)
    extra = removed.width - kept.width
    assert extra.mean() > 3 * extra.sem()
