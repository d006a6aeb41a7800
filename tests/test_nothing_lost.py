"""No output destroys a file, no failure loses a result, and no limit is found out slowly."""

import io
import os
import pkgutil
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import credrank as cr
from credrank import _progress
from credrank.cli import main
from credrank.inference import sampling
from credrank.inference.approximation import approximate
from credrank.inference.choices import resolved_design
from credrank.model.spec import Spec

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
COUNTS = "a,b,wins_a,wins_b\nash,birch,7,2\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("r1.csv", "r2.csv"):
        (tmp_path / name).write_text(COUNTS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_untouched(folder):
    assert {path.name: path.read_text() for path in folder.iterdir()} == dict.fromkeys(
        ["r1.csv", "r2.csv"], COUNTS
    )


def counts(wins):
    return cr.WinTable.from_matrix([[0, wins], [wins / 2, 0]])


@pytest.mark.parametrize(
    "arguments",
    ["rank . --save r1.csv", "rank --save r1.csv r2.csv", "report r2.csv -o r1.csv"],
)
def test_the_command_replaces_no_file_of_another_kind(folder, arguments, capsys):
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, "Cannot write r1.csv" in err) == ("", True)
    assert_untouched(folder)


def test_python_replaces_no_input_and_no_file_of_another_kind(folder, tmp_path_factory):
    with pytest.raises(cr.InputError, match="not an HTML page"):
        cr.report("r1.csv", "r1.csv")
    fit, elsewhere = cr.fit("r1.csv", draws=20), tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "link.csv").symlink_to(folder / "r1.csv")
    for name in ("r1.csv", elsewhere / "link.csv"):
        with pytest.raises(cr.InputError, match="read as an input"):
            cr.export(fit, name)
    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(elsewhere / "rain.nc", engine="h5netcdf")
    for name in ("r2.csv", elsewhere / "rain.nc"):
        with pytest.raises(cr.InputError, match="not a saved fit"):
            fit.save(name)
    assert_untouched(folder)
    fit.save(elsewhere / "fit.nc")
    cr.load(elsewhere / "fit.nc").save(elsewhere / "fit.nc")


def test_a_closed_pipe_does_not_lose_the_files(folder, monkeypatch):
    def closed(*arguments):
        raise OSError("closed")

    monkeypatch.setattr("credrank.cli.commands.show_table", closed)
    assert main(["rank", "r1.csv", "--save", "fit.nc", "--plot", "plot.svg"]) == 2
    assert cr.load("fit.nc").players == ("ash", "birch")
    assert "birch" in Path("plot.svg").read_text(encoding="utf-8")


@posix
def test_a_full_disk_and_a_read_only_cache_still_give_the_table(folder):
    # A file where the cache's folder should be stops root too.
    script = (
        "import resource, sys, credrank, credrank.cli\n"
        "credrank.fit('r1.csv').summary()\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))\n"
        "sys.exit(credrank.cli.main('rank r1.csv --quiet --save fit.nc'.split()))"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "r2.csv")}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 2
    assert "P(best)" in done.stdout
    assert done.stderr.endswith("File too large: 'fit.nc'\n")
    assert_untouched(folder)


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_during_a_save_stops_it_and_leaves_nothing(folder, name, status, monkeypatch):
    def signalled(scratch, content):
        scratch.write_text("half")
        signal.raise_signal(getattr(signal, name))

    monkeypatch.setattr(Path, "write_bytes", signalled)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        assert main(["rank", "r1.csv", "--save", "fit.nc"]) == status
    finally:
        signal.signal(signal.SIGINT, handler)
    assert_untouched(folder)


@posix
@pytest.mark.parametrize("step", ["os.mkdir", "os.chmod", "os.unlink", "xarray.DataTree.to_netcdf"])
def test_ctrl_c_in_a_finaliser_or_in_the_clean_up_is_obeyed(folder, step, monkeypatch):
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def signalled(*arguments, **keywords):
        Finalised()
        return real(*arguments, **keywords)

    fit, real = cr.fit("r1.csv", draws=20), pkgutil.resolve_name(step)
    fit.save("fit.nc")
    monkeypatch.setattr(step, signalled)
    if step == "os.unlink":  # a second Ctrl-C, while the first is being obeyed
        monkeypatch.setattr("shutil.copymode", lambda *paths: signal.raise_signal(signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit.save("fit.nc")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
        monkeypatch.undo()
    (folder / "fit.nc").unlink()
    assert_untouched(folder)


def test_csv_on_a_terminal_spells_out_escape_codes(folder, capsys, monkeypatch):
    Path("odd.csv").write_text(COUNTS.replace("ash", "a\x1b[2Jsh"))
    for terminal, name in ((False, "a\x1b[2Jsh"), (True, r"a\x1b[2Jsh")):
        monkeypatch.setattr(sys.stdout, "isatty", lambda answer=terminal: answer)
        assert main(["rank", "odd.csv", "--format", "csv"]) == 0
        assert f"\n{name}," in capsys.readouterr().out


def with_covariate(size):
    log = cr.simulate.matches([1, 0], games=50, seed=0)
    return cr.fit(replace(log, covariates={"x": size * np.arange(50)}), covariates="x")


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cr.fit(counts(10), draws=10**12), "Lower draws"),
        (lambda: cr.fit(counts(1e19)), "the limit is 1e.13"),
        (lambda: with_covariate(1e-200), "Rescale"),
        (lambda: with_covariate(1e200), "Rescale"),
    ],
)
def test_what_is_past_a_limit_is_refused(call, message):
    with pytest.raises(cr.InputError, match=message):
        call()


def test_the_largest_counts_fit():
    lead = cr.fit(counts(6e12), draws=100).contrast(0, 1)
    assert lead["mean"] == pytest.approx(np.log(2), abs=1e-5)


def test_a_comparison_of_billions_of_games_is_refused_before_the_fit(folder, monkeypatch, capsys):
    fit = cr.fit(counts(2e9), draws=20)
    Path("many.csv").write_text(COUNTS.replace("7,2", "2000000000,1000000000"))
    monkeypatch.setattr("credrank.inference.run.run", None)
    for source in (fit, "many.csv"):
        with pytest.raises(cr.InputError, match=r"3,000,000,000 games.*max_games=3000000000 "):
            cr.compare(source)
    assert main(["compare", "many.csv"]) == 2
    assert "--max-games 3000000000" in capsys.readouterr().err
    monkeypatch.setattr("credrank.reporting.figures.svg", lambda *arguments: b"")
    page = cr.report(fit, "report.html").read_text(encoding="utf-8")
    assert "Glicko were left out" in page
    assert "max_games=3000000000" in page


def test_the_limit_that_the_refusal_names_is_enough(folder, capsys):
    assert main(["compare", "r1.csv", "--max-games", "8"]) == 2
    assert "(--max-games 9)" in capsys.readouterr().err
    assert main(["compare", "r1.csv", "--max-games", "9"]) == 0


def with_blocks_of(cells, monkeypatch):
    for module in ("data.responses", "inference.clusters", "inference.scores"):
        monkeypatch.setattr(f"credrank.{module}.BLOCK_CELLS", cells)


def test_large_responses_are_held_in_few_copies(monkeypatch):
    scores = np.random.default_rng(0).random((100, 40_000)) < 0.5
    with_blocks_of(scores.size // 50, monkeypatch)
    tracemalloc.start()
    data = cr.read(scores)
    approximate(resolved_design(data, Spec()))
    _ = data.accuracy, data.describe()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * data.scores.nbytes  # the scores, the trials and the wrong answers
    assert (data.successes.dtype, data.trials.dtype) == (np.float64, np.int64)
    assert np.array_equal(data.successes, scores)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_size_of_a_block_changes_no_result(clustered, monkeypatch):
    rng = np.random.default_rng(0)
    trials = rng.integers(0, 4, (5, 90))
    cluster = rng.integers(0, 20, 90) if clustered else None
    data = cr.Responses.from_array(rng.binomial(trials, 0.6), out_of=trials, cluster=cluster)

    def results():
        found = approximate(resolved_design(data, Spec()))
        return np.r_[found.mode, found.steps[0].own.ravel(), found.widening, data.win_table().tied]

    whole = results()
    with_blocks_of(65, monkeypatch)
    np.testing.assert_allclose(results(), whole, atol=1e-9)


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream", "progress", "shown"),
    [
        (io.StringIO, None, False),
        (io.StringIO, True, True),
        (Terminal, None, True),
        (Terminal, False, False),
        (Notebook, None, True),
    ],
)
def test_bars_are_for_people_unless_asked_for(stream, progress, shown, monkeypatch):
    asked, real = [], sampling._run

    def recorded(model, progress_bar, **options):
        asked.append(progress_bar)
        return real(model, progress_bar=False, **options)

    monkeypatch.setattr(sampling, "_run", recorded)
    monkeypatch.setattr(sampling, "LONG_WORK", 0)
    monkeypatch.setattr(_progress, "DELAY", 0)
    keywords = {} if progress is None else {"progress": progress}
    by_nuts = partial(cr.compare, draws=20, tune=20)
    for call in (cr.elo, cr.rank.elo, partial(cr.compare, draws=20), by_nuts):
        monkeypatch.setattr(sys, "stderr", stream())
        call([[1, 0, 1], [0, 1, 0]], **keywords)
        assert bool(sys.stderr.getvalue()) == shown
    assert set(asked) == {shown}


@pytest.mark.parametrize("rate", [cr.elo, cr.trueskill, cr.glicko])
def test_an_updater_records_the_seed_that_it_drew(rate):
    first, second = (rate(counts(200), seed=None) for _ in range(2))
    assert first.seed != second.seed
    assert rate(counts(200), seed=first.seed).trajectory().equals(first.trajectory())
