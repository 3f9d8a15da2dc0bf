"""Figures and tables that go into a paper as they are."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from isac_gym.viz.radio import draw_lines
from isac_gym.viz.report import Section, write_report
from isac_gym.viz.style import line_style
from isac_gym.viz.tables import latex, markdown, write_tables

TABLES = {"Regret (%)": pd.DataFrame({"Agent": ["[a]_$&#{^~\\", "b-1"], "Score": ["-0.1", "1"]})}


def lines():
    return draw_lines({name: (np.arange(9.0), np.arange(9.0)) for name in ("ofdm", "sc", "mine")})


def test_a_report_writes_each_figure_with_truetype_fonts(tmp_path):
    write_report(tmp_path / "report.html", "", [Section("../An Episode", [lines(), lines()])])
    names = sorted(path.name for path in tmp_path.glob("figures/*.pdf"))
    assert names == ["an-episode-2.pdf", "an-episode.pdf"]
    lines().savefig(tmp_path / "mine.pdf")
    for path in tmp_path.rglob("*.pdf"):
        assert b"/FontFile2" in path.read_bytes()
        assert b"/Type3" not in path.read_bytes()


def test_lines_differ_without_their_colours():
    drawn = lines().axes[0].lines
    assert len({line.get_marker() for line in drawn}) == 3
    assert len({str(line_style(index)["linestyle"]) for index in range(6)}) == 6
    assert len({str(line_style(index)) for index in range(64)}) == 64


def test_a_latex_table_has_a_label_and_minus_signs():
    text = latex(TABLES, "compare")
    assert r"\label{tab:compare-regret}" in text
    assert "$-$0.1" in text
    assert "b-1" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_the_tables(tmp_path):
    write_tables(tmp_path, "compare", TABLES)
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(paper + r"\input{tables}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, input=b"")
    assert r"\newlabel{tab:compare-regret}" in (tmp_path / "paper.aux").read_text()


def test_a_note_with_line_breaks_stays_in_its_row():
    broken, whole = (
        {"A <b>": pd.DataFrame({"Agent": ["mine"], "Note": [note]})} for note in ("a\n# b", "a # b")
    )
    assert markdown(broken) == markdown(whole) and "<b>" not in markdown(whole)
    assert latex(broken, "suite") == latex(whole, "suite")
