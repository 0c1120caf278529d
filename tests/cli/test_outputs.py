"""An output destroys no input and no other output, and a user's names stay text in it."""

import csv
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import ergmsym as es
from ergmsym.cli.main import main

TRIANGLE = "0,1\n1,2\n2,0\n"
MODEL = ["-H", "beta*log(x)"]
RUN = [*MODEL, "--set", "beta=1", "--n", "20", "--p", "0.2"]
ESCAPE = "\x1b[2J\x9b\u202e"


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.svg").write_text(TRIANGLE)
    Path("soft.svg").symlink_to("in.svg")
    Path("hard.svg").hardlink_to("in.svg")


@pytest.mark.parametrize("output", ["in.svg", "./in.svg", "soft.svg", "hard.svg"])
@pytest.mark.parametrize(
    "command",
    [
        ["table", "in.svg", "-o"],
        ["table", "K4", "mine=in.svg", "-o"],
        ["table", "--from", "in.svg", "-o"],
        ["sample", "K3", *RUN, "--start", "in.svg", "--save"],
        ["sample", "in.svg", *RUN, "--save"],
        ["phases", "in.svg", *MODEL, "--vary", "beta=0:1", "--csv"],
        ["tail", "in.svg", "--vary", "s=1:2", "--csv"],
        ["verify", "in.svg", *RUN, "--report"],
        ["solve", "in.svg", *MODEL, "--plot"],
        ["structure", "in.svg", "--plot"],
        ["structure", "other.csv", "--motif", "in.svg", "--plot"],
        ["decompose", "in.svg", "--epsilon", "1", "--plot"],
    ],
)
def test_no_command_replaces_its_input(command, output):
    result = run(*command, output)
    assert (result.exit_code, "would replace the input" in result.output) == (2, True)
    assert Path(output).read_text() == TRIANGLE


def test_no_function_replaces_its_input():
    with pytest.raises(es.InputError, match="would replace the input"):
        es.verify(es.Model(["in.svg"], "log(x)"), report="hard.svg")
    with pytest.raises(es.InputError, match="would replace the input"):
        es.write_graph("in.svg", "soft.svg")


@pytest.mark.parametrize("paths", [("new.svg", "./new.svg"), ("soft.svg", "hard.svg")])
@pytest.mark.parametrize(
    "command",
    [
        ["sample", "K3", *RUN, "--save"],
        ["phases", "K3", *MODEL, "--vary", "beta=0:1", "--csv"],
        ["verify", "--report"],
    ],
)
def test_two_outputs_do_not_share_a_file(command, paths):
    result = run(*command, paths[0], "--plot", paths[1])
    assert (result.exit_code, "would both write" in result.output) == (2, True)
    assert not Path("new.svg").exists()


@pytest.mark.skipif(os.name != "posix", reason="the streams have no paths")
def test_a_redirected_stream_is_a_file_in_use():
    command = [sys.executable, "-m", "ergmsym", "table", "--from", "-", "-o", "in.svg"]
    for stream, mode in [("stdin", "r"), ("stdout", "a")]:
        with Path("in.svg").open(mode) as file:
            streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, stream: file}
            assert b"in.svg" in subprocess.run(command, **streams).stderr
    assert Path("in.svg").read_text() == TRIANGLE


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_overwriting_keeps_the_mode_and_the_link(mode):
    Path("in.svg").chmod(mode)
    assert run("table", "K3", "-o", "soft.svg").exit_code == 0
    assert Path("soft.svg").is_symlink() and "K3" in Path("in.svg").read_text()
    assert stat.S_IMODE(Path("in.svg").stat().st_mode) == mode


@pytest.mark.parametrize(
    "command",
    [
        ["formula", f"{ESCAPE}.csv", "--explain"],
        ["solve", f"{ESCAPE}.csv", "-H", "log(x)"],
        ["tail", f"{ESCAPE}.csv", "--excess", "1"],
        ["structure", "in.svg", "--motif", f"{ESCAPE}.csv"],
        *(["table", f"{ESCAPE}.csv", "--format", f] for f in ("text", "csv", "markdown", "latex")),
        ["formula", f"{ESCAPE}.csv", f"{ESCAPE}.csv"],
        ["structure", f"{ESCAPE}.gone"],
        ["structure", "in.svg", f"--{ESCAPE}"],
        ["structure", "in.svg", ESCAPE],
        ["table", "K3", "-o", f"{ESCAPE}/table.txt"],
    ],
)
def test_control_characters_stay_text(command):
    Path(f"{ESCAPE}.csv").write_text(TRIANGLE)
    output = CliRunner().invoke(main, command, color=True, catch_exceptions=False).output
    assert "2J" in output and not set(output) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1+A1", "@SUM(A1)", " =1", "\t=1"])
def test_a_label_stays_text_in_a_spreadsheet(label):
    table = es.table({label: "K3"}, h="x^2", format="csv")
    _, row = csv.reader(str(table).splitlines())
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)
