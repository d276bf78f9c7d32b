"""What a study returns, and its folder and page."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from airmend import io
from airmend.comparison import Comparison
from airmend.comparison.result import SETTINGS_FILE, warned
from airmend.core.errors import InputError
from airmend.core.files import PathLike, require_writable, staged_folder, write_json
from airmend.core.messages import progress
from airmend.report import Figure, write_comparison
from airmend.report.page import (
    Block,
    BulletList,
    Command,
    FigurePanel,
    Links,
    Page,
    Section,
    Table,
    settings_table,
)
from airmend.report.wording import joined
from airmend.workflows.outputs import REPORT, require_files
from airmend.workflows.studies.design import Claim, Conclusions, Design
from airmend.workflows.studies.tables import ResultTable

CHECKPOINTS = "checkpoints"
QUICK = "This is a quick run, with little training and few cases. Do not quote its verdicts."

_CLAIMS = "claims.csv"
_FOLDERS = _TABLES, _FIGURES, _COMPARISONS = "tables", "figures", "comparisons"
_VERDICTS = {True: "holds", False: "fails", None: "cannot be tested"}
_AIM_VERDICTS = _VERDICTS | {None: "not shown"}
_OUTCOMES = {True: "met", False: "missed", None: "not shown to be met, as the lead could be chance"}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A published study, rerun.

    Attributes:
        comparisons: The results of `compare` that everything rests on, by name.
        differences: Where the data or the protocol are not the study's.
        settings: The options and versions that repeat it.
    """

    design: Design
    conclusions: Conclusions
    comparisons: dict[str, Comparison]
    differences: list[str]
    settings: dict[str, Any]

    @cached_property
    def claims(self) -> pd.DataFrame:
        """`whose claim verdict evidence`, for the study's claims and then our aims for `auto`."""
        parts = {
            "study": _judged(self.conclusions.claims, _VERDICTS),
            "airmend": _judged(self.conclusions.aims, _AIM_VERDICTS),
        }
        return pd.concat(parts, names=["whose"]).reset_index("whose").reset_index(drop=True)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The page's tables by name, unrounded. The first is the main one."""
        return {
            block.name: block.values for block in self._blocks() if isinstance(block, ResultTable)
        }

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The page's figures, with a name for each pollutant, case or method that one can show."""
        found = {}
        for block in (each for each in self._blocks() if isinstance(each, FigurePanel)):
            for variable, figure in block.versions.items():
                name = f"{block.name}-{variable}"
                figure = replace(figure, warning=self.settings.get("warning", ""))
                if len(figure.choices) < 2:
                    found[name] = figure
                else:
                    found |= {f"{name}-{_slug(each)}": figure.at(each) for each in figure.choices}
        return found

    def save(self, folder: PathLike) -> None:
        """Write the page, the claims, every table and figure, and each comparison's results.

        They appear together, and replace all that an earlier study wrote there.
        """
        with staged_folder(folder, _earlier_outputs(Path(folder))) as scratch:
            self._write(scratch)

    def __repr__(self) -> str:
        main = next(block for block in self._blocks() if isinstance(block, ResultTable))
        lines = [main.title, main.cells.to_string(index=False), ""]
        for row in self.claims.itertuples():
            lines += [f"{row.verdict.capitalize()}: {row.claim}", f"    {row.evidence}"]
        return "\n".join([*lines, QUICK] if self.settings["quick"] else lines)

    def _write(self, folder: Path) -> None:
        self._page().write(folder / REPORT)
        io.write(warned(self.claims, self.settings), folder / _CLAIMS)
        for name, table in self.tables.items():
            io.write(warned(table, self.settings), folder / _TABLES / f"{name}.csv")
        for name, figure in progress(self.figures.items(), "Drawing"):
            figure.save(folder / _FIGURES / f"{name}.svg")
        for name, comparison in self.comparisons.items():
            comparison.save(folder / _COMPARISONS / name)
            write_comparison(comparison, folder / _COMPARISONS / name / REPORT)
        names = sorted(_files(folder))
        document = self.settings | {"differences": self.differences, "outputs": names}
        write_json(document, folder / SETTINGS_FILE)

    def _blocks(self) -> list[Block]:
        return [block for section in self.conclusions.sections for block in section.blocks if block]

    def _page(self) -> Page:
        claims = self.conclusions.claims
        words = {True: "hold", False: "fail", None: "cannot be tested"}
        tiles = [
            (f"{sum(c.holds is outcome for c in claims)} of {len(claims)}", f"claims {word} here")
            for outcome, word in words.items()
        ]
        judged = _judged(claims, _VERDICTS).rename(columns=str.capitalize)
        verdicts = Section(
            "Claims",
            "The study's claims",
            "A claim that fails here may hold on the study's own data. See what differs below.",
            [
                Table("On these data", judged, words=range(3)),
                BulletList("Where this differs from the study", self.differences),
            ],
        )
        settings = Section(
            "Files",
            "Files and settings",
            "The links work while this page stays in its folder.",
            [
                *self._links(),
                Command("To repeat this study", self.settings["command"]),
                settings_table(self.settings),
            ],
        )
        files = joined((PurePath(each).name for each in self.settings["files"]), 3)
        return Page(
            category="A published study, rerun",
            title=self.design.title,
            subtitle=f"{self.design.source}.{files and f' Rerun on {files}.'}",
            tiles=tiles,
            headlines=[
                *(f"The study's claim {_VERDICTS[c.holds]}: {c.statement}" for c in claims),
                *(
                    f"Our aim is {_OUTCOMES[aim.holds]}: {aim.statement} {aim.evidence}"
                    for aim in self.conclusions.aims
                ),
            ],
            sections=[verdicts, *self.conclusions.sections, settings],
            warning=self.settings.get("warning", ""),
        )

    def _links(self) -> list[Links]:
        results = (block for block in self._blocks() if isinstance(block, ResultTable))
        tables = {f"{_TABLES}/{table.name}.csv": table.title for table in results}
        figures = {
            f"{_FIGURES}/{name}.svg": f"{figure.title} ({name})"
            for name, figure in self.figures.items()
        }
        pages = {
            f"{_COMPARISONS}/{name}/{REPORT}": name.replace("-", " ").capitalize()
            for name in self.comparisons
        }
        return [
            Links("Each comparison's own report", pages),
            Links("Tables, as unrounded CSV", {_CLAIMS: "The claims"} | tables),
            Links("Figures, as SVG", figures),
        ]


def require_folder(folder: PathLike, inputs: Iterable[Path]) -> None:
    """Refuse a folder where a study's files cannot be written, or might replace an input."""
    inputs = list(inputs)
    require_files(folder, [_CLAIMS, SETTINGS_FILE], inputs)
    for own in (Path(folder, name) for name in _FOLDERS):
        require_writable(own / _CLAIMS)
        for path in inputs:
            if own.resolve() in path.resolve().parents:
                raise InputError(f"The study writes in {own}, which holds {path}. Change -o.")


def _files(folder: Path) -> dict[str, Path]:
    """The files in the places where a study writes, by their names within the folder."""
    nested = (path for name in _FOLDERS for path in (folder / name).rglob("*"))
    paths = [folder / REPORT, folder / _CLAIMS, *nested]
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def _earlier_outputs(folder: Path) -> list[Path]:
    """What the last study in a folder says that it wrote. Anything else is the user's."""
    try:
        listed = set(json.loads((folder / SETTINGS_FILE).read_bytes())["outputs"])
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return []
    return [path for name, path in _files(folder).items() if name in listed]


def _judged(claims: Sequence[Claim], words: Mapping[bool | None, str]) -> pd.DataFrame:
    rows = [(each.statement, words[each.holds], each.evidence) for each in claims]
    return pd.DataFrame(rows, columns=["claim", "verdict", "evidence"])


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")
