"""A table of motifs for a paper: LaTeX with drawings, as a fragment and as a whole document.

Where pdflatex and pdftoppm are installed, it also makes the PDF and a picture of it.

Usage: python examples/paper_table.py [FOLDER]
"""

import shutil
import subprocess
import sys
from pathlib import Path

import ergmsym as es

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

motifs = ["K3..K5", "C4..C6", "P4", "K2,3", "K3,3", "diamond", "bowtie", "K_r", "K_{s,t}"]
table = es.table(motifs)
print(table)

for name, standalone in (("motifs-fragment.tex", False), ("motifs.tex", True)):
    latex = table.written("latex", drawings=True, standalone=standalone)
    (folder / name).write_text(f"{latex}\n", encoding="utf-8")

if shutil.which("pdflatex") and shutil.which("pdftoppm"):
    for command in (
        "pdflatex -interaction=batchmode -halt-on-error motifs.tex",
        "pdftoppm -png -singlefile -r 110 -x 70 -y 70 -W 800 -H 605 motifs.pdf motif_table",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    for by_product in ("motifs.aux", "motifs.log"):
        (folder / by_product).unlink()
