"""Each example runs, and between them they draw every figure in the manual."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
FIGURES = sorted(path.name for path in (ROOT / "docs" / "figures").iterdir())


def figures_of(example):
    source = example.read_text(encoding="utf-8")
    return [name for name in FIGURES if f'"{name}"' in source]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_runs(example, tmp_path):
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, example, tmp_path]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout or any(tmp_path.iterdir())
    assert [name for name in figures_of(example) if not (tmp_path / name).exists()] == []


def test_every_figure_comes_from_an_example():
    drawn = [name for example in EXAMPLES for name in figures_of(example)]
    # paper_table.py makes its picture only where LaTeX is installed.
    assert sorted([*drawn, "motif_table.png"]) == FIGURES
