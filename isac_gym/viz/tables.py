"""Tables of text, written as Markdown and as LaTeX."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from isac_gym.files import write_text

TABLE_FILES = ("tables.md", "tables.tex")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: "\\" + character for character in "&%$#_{}"},
}
# A table wider than the text is shrunk to fit, and a narrower one keeps its size.
_FITTED = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def slug(text: str) -> str:
    """What is safe of a title in a file's name or a LaTeX label."""
    return "-".join(re.findall("[a-z0-9]+", text.lower()))


def write_tables(directory: Path, command: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write `TABLE_FILES` from tables by their captions. A label is `tab:<command>-<caption>`."""
    for name, text in zip(TABLE_FILES, (markdown(tables), latex(tables, command)), strict=True):
        write_text(directory / name, text, overwrite=True)


def markdown(tables: Mapping[str, pd.DataFrame]) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(_markdown_text, cells))} |\n"

    return "\n".join(
        f"### {_markdown_text(caption)}\n\n"
        f"{line(list(table))}|---{'|--:' * (table.shape[1] - 1)}|\n"
        + "".join(map(line, table.to_numpy().tolist()))
        for caption, table in tables.items()
    )


def latex(tables: Mapping[str, pd.DataFrame], command: str) -> str:
    def line(cells: list[str]) -> str:
        # The braces keep a leading [ or * from being read as an argument of the line before.
        text = " & ".join(map(_latex_text, cells))
        return f"{{}}{text} \\\\\n"

    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\n".join(
        f"\\begin{{table*}}\n\\centering\\footnotesize\n\\caption{{{_latex_text(caption)}}}\n"
        f"\\label{{tab:{slug(f'{command} {caption}')}}}\n{_FITTED}{{%\n"
        f"\\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}\n\\toprule\n{line(list(table))}"
        f"\\midrule\n{''.join(map(line, table.to_numpy().tolist()))}"
        "\\bottomrule\n\\end{tabular}}\n\\end{table*}\n"
        for caption, table in tables.items()
    )


def _one_line(text: str) -> str:
    """A line break would end a table's row, and leave the rest of the text outside it."""
    return " ".join(text.splitlines())


def _markdown_text(text: str) -> str:
    # A bracket is escaped only where it would make a link, so that intervals stay legible.
    return re.sub(r"[\\`*_<>|&$~!@]|\](?=[(\[:])", r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    # A hyphen before a number would be set as a hyphen, and not as a minus sign.
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", _one_line(text).translate(str.maketrans(_LATEX)))
