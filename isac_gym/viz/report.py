"""One self-contained HTML page of text, tables and figures, and each figure as files."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from isac_gym.files import StrPath, atomic_path, write_text
from isac_gym.viz.tables import slug

#: The name that every command gives its page.
REPORT = "report.html"
FIGURE_FORMATS = ("png", "pdf")


@dataclass(frozen=True)
class Preformatted:
    """Text shown with its line breaks, such as a traceback or a config."""

    text: str


@dataclass(frozen=True)
class Section:
    """A heading and what follows it, in order.

    A string is a paragraph. A table shows its columns and not its index, with floats to four
    significant digits. A figure's label (`figure.set_label`) is its alternative text, and its
    `gid`, or else the section's title, names its files.
    """

    title: str
    blocks: Sequence[str | Preformatted | pd.DataFrame | Figure]


def write_report(path: StrPath, title: str, sections: Sequence[Section]) -> None:
    """Write each figure to figures/ beside `path`, and then the page. All text is escaped."""
    images = {}
    for section in sections:
        figures = [block for block in section.blocks if isinstance(block, Figure)]
        for number, figure in enumerate(figures, 1):
            name = figure.get_gid() or slug(section.title) + f"-{number}" * (number > 1)
            images[figure] = _in_all_formats(figure, Path(path).parent / "figures" / name)
    pages = Environment(
        loader=PackageLoader("isac_gym.viz"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["png"] = lambda figure: b64encode(images[figure].read_bytes()).decode()
    pages.tests["table"] = lambda block: isinstance(block, pd.DataFrame)
    pages.tests["figure"] = lambda block: isinstance(block, Figure)
    page = pages.get_template("report.html").render(title=title, sections=sections)
    write_text(path, page, overwrite=True)


def _in_all_formats(figure: Figure, stem: Path) -> Path:
    """Write it in each of `FIGURE_FORMATS`, and return the path of the PNG."""
    for suffix in FIGURE_FORMATS:
        save_figure(figure, Path(f"{stem}.{suffix}"))
        figure.set_layout_engine("none")  # Laying out is most of the cost, and once is enough.
    return Path(f"{stem}.png")


def save_figure(figure: Figure, path: Path) -> None:
    # Without a date, the same figure is the same file.
    undated = {"CreationDate": None} if path.suffix == ".pdf" else None
    with atomic_path(path, overwrite=True) as draft:
        figure.savefig(draft, metadata=undated)
