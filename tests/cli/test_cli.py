"""The command, called in this process unless the process itself is the point."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main

EXAMPLE = Path(__file__).parents[2] / "docs" / "simulated-eval.csv"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        try:
            returned = main(list(map(str, arguments)))
        except SystemExit as stop:
            returned = stop.code
        captured = capsys.readouterr()
        assert returned == status, captured.err
        return captured

    return call


def test_csv_output_is_the_summary_and_nothing_else(run):
    out, err = run("rank", EXAMPLE, "--format", "csv", "--seed", 3, "--prob", 0.9)
    table = pd.read_csv(io.StringIO(out), index_col=0)
    assert table.index.name == "player"
    wanted = cr.fit(EXAMPLE, seed=3).summary(0.9)
    pd.testing.assert_frame_equal(table, wanted, check_dtype=False)
    assert "new questions" in err
    assert run("rank", EXAMPLE, "--format", "csv", "--quiet").err == ""


def test_a_saved_fit_serves_every_command(run):
    first = run("rank", EXAMPLE, "--save", "fit", "--plot", "forest.png").out
    assert Path("forest.png").read_bytes().startswith(b"\x89PNG")
    assert run("rank", "fit").out == first
    assert "Kendall tau-b" in run("compare", "fit", "--plot", "compare.svg").out
    assert "sim-ash" in json.dumps(json.loads(run("compare", "fit", "--format", "json").out))
    run("report", "fit", "-o", "report.html", "--title", "Trees")
    assert "Trees" in Path("report.html").read_text(encoding="utf-8")
    assert "--seed cannot change a saved fit" in run("rank", "fit", "--seed", 1, status=2).err


def test_compare_holds_out_and_includes_glicko2_on_request(run):
    Path("games.csv").write_text("home,away,result\n" + "x,y,H\ny,z,D\nz,x,A\ny,x,H\n" * 9)
    flags = ["compare", "games.csv", "--holdout", "--draws", 50, "--tune", 50, "--chains", 1]
    out = run(*flags, "--include", "glicko2").out
    assert all(
        words in out for words in ("Glicko-2, tuned", "with ties", "held-out decisive games")
    )
    table = pd.read_csv(io.StringIO(run(*flags, "--format", "csv").out), index_col="method")
    assert f"{table.loc['elo', 'log_loss']:.4f}" in out
    assert "'glicko2'" in run("compare", "absent.csv", "--include", "elo2", status=2).err


def test_model_flags_reach_the_fit(run):
    Path("games.csv").write_text("home,away,result\n" + "x,y,H\ny,z,D\nz,x,A\ny,x,H\n" * 5)
    Path("sizes.csv").write_text("team;size\nx;1,5\ny;2\n\nz;7\n")
    flags = ["--model", "half-ties", "--order-effect", "--prior-sd", 2, "--features", "sizes.csv"]
    out = run("rank", "games.csv", *flags, "--simultaneous", "--save", "fit.nc").out
    spec = cr.load("fit.nc").spec
    assert (spec.ties, spec.order_effect, spec.prior_sd) == ("half", True, 2)
    assert "feature_effect[size]" in out
    assert "simultaneous 95%" in out


def test_failed_convergence_shows_even_when_quiet(run):
    for form in ("table", "csv"):
        shown = run("rank", EXAMPLE, "--tune", 5, "--draws", 20, "--quiet", "--format", form)
        assert (shown.out + shown.err).count("arning: The sampler did not converge") == 1


def test_names_cannot_drive_the_terminal(run):
    rows = [{"winner": "\x1b[2Jash", "loser": "=1+1"}, {"winner": "=1+1", "loser": "白樺"}]
    Path("games.json").write_text(json.dumps(rows))
    out, err = run("rank", "games.json")
    assert "\x1b" not in out + err
    assert "\\x1b[2Jash" in out
    assert "白樺" in out
    assert "\n=1+1" not in run("rank", "games.json", "--format", "csv").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank", "absent.csv"], "no file or folder"),
        (["rank", EXAMPLE, "--model", "nonesuch"], "'fixed-prior'"),
        (["rank", EXAMPLE, "--prob", "95"], "between 0 and 1"),
        (["rank", EXAMPLE, "--format", "xml"], "invalid choice"),
        (["rank", EXAMPLE, "--plot", "forest.bmp"], ".png"),
        (["rank", EXAMPLE, "--save", "no/folder.nc"], "folder does not exist"),
        (["rank", EXAMPLE, "--save", EXAMPLE], "would overwrite"),
        (["rank", EXAMPLE, "--player", "who"], "who"),
        (["report", EXAMPLE], "--output"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, arguments, message):
    out, err = run(*arguments, status=2)
    assert out == ""
    assert message in err
    assert err.count("error:") == 1


def test_swebench_prints_every_agent(run, shared):
    lines = run("rank", shared / "swebench-verified.jsonl").out.splitlines()
    assert lines[2].split()[:7] == ["rank", "player", "mean", "95%", "HDI", "ranks", "P(best)"]
    assert [int(line.split()[0]) for line in lines[3:137]] == list(range(1, 135))


@pytest.mark.parametrize(
    ("name", "players"),
    [("swebench-verified.jsonl", 134), ("terminal-bench.jsonl", 83), ("chatbot-arena.json", 20)],
)
def test_compare_runs_on_real_data(run, shared, name, players):
    table = pd.read_csv(io.StringIO(run("compare", shared / name, "--format", "csv").out))
    assert len(table) == players
    assert table["mean"].corr(table["glicko"], method="spearman") > 0.95


def test_help_loads_none_of_the_scientific_stack():
    command = [sys.executable, "-X", "importtime", "-m", "credrank", "rank", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--score-a" in done.stdout
    assert "argparse" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_stops_a_fit_and_leaves_no_file(tmp_path):
    # Many minutes of tuning, so the process ends in time only if the signal stops the sampler.
    script = (
        "import sys, credrank.cli, credrank.inference.split_hmc as module\n"
        "start = module.sample\n"
        "module.sample = lambda *a, **k: (print('sampling', flush=True), start(*a, **k))[1]\n"
        "sys.exit(credrank.cli.main(sys.argv[1:]))"
    )
    arguments = ["rank", EXAMPLE, "--tune", "1000000", "--chains", "60", "--save", "fit.nc"]
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "sampling\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, out, err) == (130, "", "credrank: interrupted.\n")
    assert list(tmp_path.iterdir()) == []


def test_ranking_imports_none_of_the_slow_libraries():
    slow = {"arviz", "arviz_stats", "matplotlib", "nutpie", "pymc", "scipy.optimize", "scipy.stats"}
    script = (
        "import sys, credrank.cli\n"
        "credrank.cli.main(sys.argv[1:])\n"
        f"sys.exit(' '.join({slow} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script, "rank", EXAMPLE], capture_output=True)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
