import csv
import html
import json
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

import ergmsym as es
from ergmsym.support.text import escaped

LABELS = [
    "a|b *c* _d_ `e`",
    "<b>x</b> &amp; [y](z)",
    r"$x$ \input{secret} 50% #1 ~^",
    '=SUM(A1), "quoted"',
    "[1] -- ?` é β Λ 三",
]
TABLE = es.table(dict.fromkeys(LABELS, "K3"))
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(document, folder):
    (folder / "table.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "table.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    return run.stdout


def test_labels_stay_text_in_json_csv_and_html():
    assert [row["motif"] for row in json.loads(TABLE.written("json"))] == LABELS
    rows = csv.DictReader(TABLE.written("csv").splitlines())
    assert [row["motif"] for row in rows] == [re.sub("^=", "'=", label) for label in LABELS]
    assert all(html.escape(label) in TABLE._repr_html_() for label in LABELS)


def test_labels_stay_text_in_markdown():
    page = MarkdownIt().enable("table").render(TABLE.written("markdown"))
    assert list(map(html.unescape, re.findall("<tr>\n<td>([^<]*)</td>", page))) == LABELS
    assert "<td>$1 + 3b + a^{3/2}$</td>" in page


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_a_label_cannot_break_its_line(format):
    plain, broken = (str(es.table({label: "K3"}, format=format)) for label in ("a b ", "a\nb\x1b"))
    assert broken == plain


def test_latex_escapes():
    assert escaped(r"\x{%}") == r"\textbackslash{}x\{\%\}"
    assert r"g6:F\symbol{63}{}\textasciigrave{}vo" in str(es.table("g6:F?`vo", format="latex"))
    assert escaped("éλΛ三") == r"é$\lambda$$\Lambda${[U+4E09]}"


@needs_latex
def test_a_document_compiles_and_breaks_across_pages(tmp_path):
    motifs = [f"{label}=K3" for label in LABELS] + ["K_r", "P_l", "K_{s,t}", "K3+P3", "C25"]
    table = es.table(motifs, vertices=5, source=["@", "A_", "E?~o", "EC\\o"])
    log = compiled(table.written("latex", drawings=True, standalone=True), tmp_path)
    assert "(2 pages" in log
    assert "Overfull" not in log


@needs_latex
@pytest.mark.parametrize("options", [{"drawings": True}, {"tail": True}, {"h": "beta*log(x)"}])
def test_a_fragment_fits_a_plain_article(options, tmp_path):
    fragment = str(es.table(["K3..K8", "C12", "petersen"], format="latex", **options))
    packages = fragment.splitlines()[0].removeprefix("% Needs ")
    document = (
        f"\\documentclass{{article}}{packages}\\begin{{document}}\n{fragment}\\end{{document}}"
    )
    assert "Overfull" not in compiled(document, tmp_path)


@needs_latex
@pytest.mark.parametrize(
    ("motifs", "options"),
    [
        (["K3", "C4", "C6", "K7", "K_ℓ"], {"tail": True, "h": "β_1*pos(x-1)^(1/3)"}),
        (["K3..K7", "C5", "K3,3"], {"excess": 10, "h": "2*log(x)", "digits": 30}),
        (["C30", "C_l", "P_l", "K_{s,t}"], {"tail": True}),
    ],
)
def test_solved_columns_compile(motifs, options, tmp_path):
    table = es.table(motifs, **options)
    assert "Overfull" not in compiled(table.written("latex", standalone=True), tmp_path)
