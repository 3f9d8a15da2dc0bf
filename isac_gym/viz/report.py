"""One self-contained HTML page of text, tables and figures."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from isac_gym.files import StrPath, write_text


@dataclass(frozen=True)
class Preformatted:
    """Text shown with its line breaks, such as a traceback or a config."""

    text: str


@dataclass(frozen=True)
class Section:
    """A heading and what follows it, in order.

    A string is a paragraph. A table shows its columns and not its index, with floats to four
    significant digits. A figure's label (`figure.set_label`) is its alternative text.
    """

    title: str
    blocks: Sequence[str | Preformatted | pd.DataFrame | Figure]


def write_report(path: StrPath, title: str, sections: Sequence[Section]) -> None:
    """Write the page atomically, replacing any at `path`. All text is escaped."""
    pages = Environment(
        loader=PackageLoader("isac_gym.viz"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["png"] = _base64_png
    pages.tests["table"] = lambda block: isinstance(block, pd.DataFrame)
    pages.tests["figure"] = lambda block: isinstance(block, Figure)
    page = pages.get_template("report.html").render(title=title, sections=sections)
    write_text(path, page, overwrite=True)


def _base64_png(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="png")
    return b64encode(image.getvalue()).decode()
