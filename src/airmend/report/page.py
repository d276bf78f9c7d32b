"""The parts that a page is made of, and the one HTML file that holds them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, ClassVar

import jinja2
import pandas as pd

from airmend import __version__
from airmend.core.files import PathLike, staged_file
from airmend.core.variables import describe
from airmend.report.bundling import chart_library
from airmend.report.drawing import Figure
from airmend.report.packing import pack

_MOST_PRINTED_ROWS = 60
_LONGEST_WORD = 26  # A cell with more letters may break anywhere.
_SCRIPTS = ("unpack.js", "zoom.js", "map.js", "tooltip.js", "save.js", "page.js")


@dataclass(frozen=True)
class FigurePanel:
    """A figure on the page, with a version for each variable that the reader can choose."""

    kind: ClassVar[str] = "panel"
    name: str
    versions: Mapping[str, Figure]
    half: bool = False  # Whether it shares a row with its neighbour on a wide screen.

    def __bool__(self) -> bool:
        return bool(self.versions)


@dataclass(frozen=True)
class Table:
    """A table on the page, already formatted.

    Attributes:
        words: The positions of the columns that hold text.
        keys: For each row, what it is about, such as its `variable`, `station` or `year`.
        menus: The choices of some `keys`. Only the rows that go with the reader's are shown.
        opens: The name of a series panel, which a row's first cell opens at its `keys`: `variable`,
            `station`, and `start` and `end` in milliseconds.
        alarming: For each row, whether it is to stand out.
    """

    kind: ClassVar[str] = "table"
    title: str
    cells: pd.DataFrame
    caption: str = ""
    words: Sequence[int] = (0,)
    folded: bool = False  # Whether it stays closed until the reader opens it.
    half: bool = False
    swatches: Mapping[str, str] = field(default_factory=dict)  # Colours for the first column.
    keys: Sequence[Mapping[str, object]] = ()
    menus: Mapping[str, Sequence[str]] = field(default_factory=dict)
    opens: str = ""
    alarming: Sequence[bool] = ()

    def __bool__(self) -> bool:
        return not self.cells.empty

    @property
    def lengthy(self) -> bool:
        """Whether it is too long to be printed unless the reader has opened it."""
        return len(self.cells) > _MOST_PRINTED_ROWS

    @property
    def ems(self) -> int:
        """The least width that holds it in a wide font. On paper, its type shrinks to fit."""
        letters = 0
        for at, (heading, column) in enumerate(self.cells.items()):
            texts = [str(cell) for cell in column.unique()]
            unbroken = " ".join(texts).split() if at in self.words else texts
            letters += min(max(map(len, [*str(heading).split(), *unbroken, ""])), _LONGEST_WORD)
        return round(0.68 * letters + 1.3 * self.cells.shape[1])


@dataclass(frozen=True)
class BulletList:
    """A titled list of sentences on the page."""

    kind: ClassVar[str] = "points"
    title: str
    sentences: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.sentences)


@dataclass(frozen=True)
class Links:
    """A titled list of files beside the page: each one's relative path, and what to call it."""

    kind: ClassVar[str] = "links"
    title: str
    labels: Mapping[str, str]

    def __bool__(self) -> bool:
        return bool(self.labels)


@dataclass(frozen=True)
class Command:
    """Code on the page, with a button that copies it."""

    kind: ClassVar[str] = "command"
    title: str
    code: str

    def __bool__(self) -> bool:
        return bool(self.code)


Block = FigurePanel | Table | BulletList | Links | Command


@dataclass(frozen=True)
class Section:
    """A part of the page. `label` is its word in the menu.

    Empty blocks are left out, and so is a section whose blocks are all empty.
    """

    label: str
    title: str
    intro: str
    blocks: Sequence[Block] = ()

    def __bool__(self) -> bool:
        return any(self.blocks) or not self.blocks


@dataclass(frozen=True)
class Page:
    """A whole report. `tiles` are its headline numbers, each with a few words of explanation."""

    category: str
    title: str
    subtitle: str
    tiles: Sequence[tuple[str, str]]
    headlines: Sequence[str]
    sections: Sequence[Section]
    warning: str = ""

    def write(self, path: PathLike) -> None:
        """Write the page as one file that needs no network."""
        panels = [b for s in self.sections for b in s.blocks if b and isinstance(b, FigurePanel)]
        figures = {
            panel.name: {variable: pack(figure) for variable, figure in panel.versions.items()}
            for panel in panels
        }
        write_html(
            path,
            "page.html",
            page=self,
            figures=figures,
            describe=describe,
            version=__version__,
            style=_asset("page.css"),
            scripts=[chart_library(), *map(_asset, _SCRIPTS)],
        )


def panel(
    draw: Callable[[Any], Figure | None], subjects: Mapping[str, Any], half: bool = False
) -> FigurePanel:
    """A panel named after `draw`, with its figure for each variable that has something to show."""
    drawn = {variable: draw(subject) for variable, subject in subjects.items()}
    return FigurePanel(draw.__name__, {name: each for name, each in drawn.items() if each}, half)


def methods_section(
    steps: Sequence[str], notes: Sequence[str], settings: Mapping[str, Any]
) -> Section:
    """A page's closing section: how it was made, its notes and its settings."""
    return Section(
        "Methods",
        "Methods and settings",
        "The same files, settings and versions give the same report.",
        [
            BulletList("How this was made", steps),
            BulletList("Notes", notes),
            settings_table(settings),
        ],
    )


def settings_table(settings: Mapping[str, Any]) -> Table:
    """A closed table of options and versions. The unset options share a row, as do the versions."""
    others = (each for each in settings.items() if each[0] not in ("options", "command"))
    pairs = [*settings.get("options", {}).items(), *others]
    unset = [name for name, value in pairs if value is None]
    rows = [(name, _inline(value)) for name, value in pairs if value is not None]
    rows += [("not set", ", ".join(unset))] if unset else []
    cells = pd.DataFrame(rows, columns=["Setting", "Value"])
    return Table("Settings", cells, words=range(2), folded=True)


def _inline(value: object) -> str:
    """A setting on one line.

    >>> _inline([{"method": "knn", "settings": {"k": 5}, "inputs": None}, {"method": "mice"}])
    'method: knn, settings: (k: 5); method: mice'
    """
    if isinstance(value, Mapping):
        return ", ".join(
            f"{name}: ({_inline(each)})"
            if isinstance(each, Mapping)
            else f"{name}: {_inline(each)}"
            for name, each in value.items()
            if each is not None and _inline(each)
        )
    if isinstance(value, list | tuple):
        nested = any(isinstance(each, Mapping) for each in value)
        return ("; " if nested else ", ").join(map(_inline, value)) or "none"
    return str(value)


def _asset(name: str) -> str:
    return (files("airmend.report") / "assets" / name).read_text(encoding="utf-8")


def write_html(path: PathLike, template: str, **values: object) -> None:
    """Fill in a template of the assets, escaping every value, and write the file whole."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    html = environment.from_string(_asset(template)).render(**values)
    with staged_file(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")
