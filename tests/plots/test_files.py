from functools import partial
from xml.etree import ElementTree

import pytest
from matplotlib import pyplot

import credrank as cr
from credrank.plots.files import save
from tests.plots import support


def forest(**options):
    return partial(cr.plots.forest, support.ladder(), **options)


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_suffix_sets_the_format_and_one_fit_gives_one_file(tmp_path, name, start):
    before = pyplot.get_fignums()
    save(forest(), tmp_path / name)
    first = (tmp_path / name).read_bytes()
    save(forest(), tmp_path / name)
    assert first.startswith(start)
    assert first == (tmp_path / name).read_bytes()
    assert pyplot.get_fignums() == before


def test_names_are_text_in_svg(tmp_path):
    save(forest(), tmp_path / "a.svg")
    assert set(support.ODD_NAMES) <= set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(cr.InputError, match=r"\.png, \.svg or \.pdf"):
        save(forest(), tmp_path / "a.jpg")


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.png").write_text("old")
    with pytest.raises(cr.InputError):
        save(forest(top=0), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
