"""One variable's part of a comparison, which every figure of the page reads."""

from collections.abc import Container
from functools import cached_property

import pandas as pd

from airmend.comparison.result import Comparison
from airmend.comparison.scores import OK
from airmend.core.options import parse_duration
from airmend.core.variables import describe
from airmend.report import charts, wording
from airmend.report.compare_page.stretches import sample_stretches

_METRICS = {"mae": "Mean absolute error", "rmse": "Root mean square error"}


class MethodScores:
    """Some methods' scores for one variable, which a verification has as well as a comparison.

    Attributes:
        task: "fill" or "forecast".
        metric: The score that ranks the methods.
        level: The stated coverage of the intervals, as a fraction.
        methods: Those that worked, best first.
        everyone: All in the order of entry, which gives a method its colour whatever its rank.
        scores: A row for each `method` in each `group` of each breakdown `by`.
        predictions: Rows of `method`, `observed` and `predicted`.
    """

    methods: list[str]
    everyone: list[str]
    scores: pd.DataFrame
    predictions: pd.DataFrame

    def __init__(self, name: str, task: str, step: pd.Timedelta, metric: str, level: float) -> None:
        self.name, self.task, self.step, self.metric, self.level = name, task, step, metric, level
        self.label = describe(name).label
        self.metric_title = wording.with_unit(_METRICS[metric], name)
        self.output = "Estimate" if task == "fill" else "Forecast"

    def colour(self) -> charts.Spec:
        """The methods' colours without a legend, for a figure that names them otherwise."""
        return self.lines()["color"] | {"legend": None}

    def lines(self, among: Container[str] | None = None) -> charts.Spec:
        """The colour and dash encodings of the methods' lines, the same in every figure."""
        shown = [method for method in self.methods if among is None or method in among]
        places = [self.everyone.index(method) for method in shown]
        colours = [charts.DISTINCT[at % len(charts.DISTINCT)] for at in places]
        dashes = [charts.DASHES[at % len(charts.DASHES)] for at in places]
        return charts.lines(dict(zip(shown, colours, strict=True)), "method", dashes)

    def rows(self, padding: float = 0.25) -> charts.Spec:
        """An axis with a row for each method."""
        return charts.nominal("method", self.methods, padding=padding)


class VariableScores(MethodScores):
    """A comparison's tables for one variable."""

    def __init__(self, result: Comparison, name: str) -> None:
        self.result, settings = result, result.settings
        step = parse_duration("step", settings["step"])
        super().__init__(name, result.task, step, settings["rank_by"], settings["level"] / 100)
        self.ranking, self.scores, self.tests, self.friedman = (
            table[table["variable"] == name]
            for table in (result.ranking, result.scores, result.tests, result.friedman)
        )
        self.working = self.ranking[self.ranking["status"] == OK]
        self.methods = self.working["method"].tolist()
        self.everyone = [each["label"] for each in settings["methods"]]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The working methods' predictions of this variable, on which the ranking rests."""
        rows = self.result.ranked
        return rows[(rows["variable"] == self.name) & rows["method"].isin(self.methods)]

    @cached_property
    def stretches(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The readings and the methods' values in some gaps or forecasts."""
        return sample_stretches(self.predictions, self.step, self.methods[0])


def scores_by_variable(result: Comparison) -> dict[str, VariableScores]:
    """A comparison's results divided by variable, in the order of its ranking."""
    return {
        name: VariableScores(result, name) for name in dict.fromkeys(result.ranking["variable"])
    }
