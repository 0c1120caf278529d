"""The README and the manual say what the product does."""

import doctest
import importlib
import pkgutil
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from sybil import Sybil
from sybil.parsers.doctest import DocTestParser
from sybil.parsers.markdown import CodeBlockParser

import ergmsym as es
from ergmsym.claims.verify import NAMES
from ergmsym.cli.main import main
from ergmsym.support.limits import Limit

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_session(example):
    for step in re.split(r"^\$ ", example.parsed, flags=re.MULTILINE)[1:]:
        command, _, expected = step.partition("\n")
        program, *arguments = shlex.split(command)
        assert program == "ergmsym"
        output = CliRunner().invoke(main, arguments, catch_exceptions=False).output
        assert doctest.OutputChecker().check_output(expected, output, FLAGS), output


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_code_runs_and_the_links_lead_somewhere(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parsers = [DocTestParser(FLAGS), CodeBlockParser("console", run_session)]
    for example in Sybil(parsers).parse(path):
        example.evaluate()
    links = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [link for link in links if not (path.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name})" not in readme] == []


def test_the_reference_has_every_name_and_option():
    reference = page("reference.md")
    options = {
        option
        for verb in main.commands
        for parameter in main.get_command(None, verb).params
        for option in parameter.opts
        if option.startswith("-")
    }
    assert [n for n in [*es.__all__, *options] if not re.search(rf"[`.]{n}\b", reference)] == []


def test_every_limit_is_stated():
    names = [module.name for module in pkgutil.walk_packages(es.__path__, "ergmsym.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    limits = {v for module in modules for v in vars(module).values() if isinstance(v, Limit)}
    stated = page("limits.md")
    assert [limit for limit in limits if f"| {limit.what} | {limit.most:,} |" not in stated] == []


def paths_in(name):
    return re.findall(r"`([\w/]+(?:/|/\w+\.py))`", page(name))


@pytest.mark.parametrize("name", ["architecture.md", "certified.md", "mathematics.md"])
def test_the_source_files_that_a_page_names_exist(name):
    roots = ROOT, ROOT / "ergmsym"
    named = [path for path in paths_in(name) if "NAME" not in path]
    assert len(named) > 10
    assert [path for path in named if not any((root / path).exists() for root in roots)] == []


def test_every_claim_stands_beside_its_theorem():
    assert [name for name in NAMES if f"`{name}`" not in page("mathematics.md")] == []


def test_all_code_that_computes_with_balls_is_listed_as_trusted():
    proving_nothing = "render/", "claims/", "variational/convex_ascent.py"
    source, listed = ROOT / "ergmsym", (*paths_in("certified.md"), *proving_nothing)
    proving = [
        file.relative_to(source).as_posix()
        for file in source.rglob("*.py")
        if re.search(
            "import.* arb|engine.certified.(intervals|newton|ranges|maximum)",
            file.read_text(encoding="utf-8"),
        )
    ]
    assert [path for path in proving if not path.startswith(listed)] == []
