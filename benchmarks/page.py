"""The results as the Markdown of docs/benchmarks.md."""

from collections.abc import Iterable, Sequence

from benchmarks.cases import CASES
from benchmarks.inputs import INPUTS, TENFOLD
from benchmarks.running import Result, Results

START, END = "<!-- The benchmarks write from here. -->", "<!-- The benchmarks write to here. -->"

_TITLES = {
    "fill-peer": "Filling, beside peers",
    "forecast-peer": "Forecasting, beside peers",
    "command": "Commands",
    "function": "Functions",
    "fill-method": "Fill methods",
    "forecast-method": "Forecast methods",
}
_LIBRARIES = (
    *("airmend", "python", "pandas", "numpy", "pyarrow", "scikit-learn", "lightgbm"),
    *("torch", "pypots", "mlforecast", "chronos-forecasting"),
)


def markdown(results: Results) -> str:
    """A section for each group that has results, then the growth, then the machine."""
    sections = {
        title: (_peers if group.endswith("peer") else _costs)(group, results)
        for group, title in _TITLES.items()
    }
    sections["Ten times the data"] = _growth(results)
    sections["Machine and versions"] = _provenance(results)
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)


def with_results(page: str, results: Results) -> str:
    """A page with fresh tables between its two marks."""
    before, after = page[: page.index(START)], page[page.index(END) :]
    return f"{before}{START}\n\n{markdown(results)}\n\n{after}"


def _peers(group: str, results: Results) -> str:
    found = sorted(
        (each for key, each in results.items() if key[0] == group),
        key=lambda each: (each["input"], each["mae"]),
    )
    columns = {"mae": "MAE", "rmse": "RMSE", "seconds": "Seconds", "cpu_seconds": "CPU seconds"}
    if group == "forecast-peer":
        columns["each"] = "Seconds an origin"
    rows = [
        [
            each["name"],
            each["input"],
            *(f"{each[k]:.2f}" if k in ("mae", "rmse") else _seconds(each[k]) for k in columns),
            _gigabytes(each),
        ]
        for each in found
    ]
    return _table(["Method", "Input", *columns.values(), "GB"], rows)


def _costs(group: str, results: Results) -> str:
    inputs = [n for n in INPUTS if any((key[0], key[2]) == (group, n) for key in results)]
    rows = []
    for case in (each for each in CASES.values() if each.group == group):
        cells = [_cost(results.get((group, case.name, name))) for name in inputs]
        if any(cells):
            rows.append([f"`{case.name}`", *cells])
    return _table(["Seconds (CPU), GB", *inputs], rows)


def _growth(results: Results) -> str:
    rows = []
    for group, name in CASES:
        cells = [
            _ratios(results.get((group, name, large)), results.get((group, name, base)))
            for large, base in TENFOLD.items()
        ]
        if any(cells):
            rows.append([f"{group.replace('-', ' ').capitalize()} `{name}`", *cells])
    headings = (f"{large} / {base}" for large, base in TENFOLD.items())
    return _table(["Times the seconds (CPU), memory", *headings], rows)


def _provenance(results: Results) -> str:
    """A line for each environment, since the peers may need one of their own."""
    groups: dict[str, list[str]] = {}
    for (group, _, _), each in results.items():
        known = (f"{n} {each['versions'][n]}" for n in _LIBRARIES if n in each["versions"])
        groups.setdefault(f"{each['machine']}; {', '.join(known)}", []).append(_TITLES[group])
    return "\n".join(
        f"- {'; '.join(dict.fromkeys(titles))}: {text}." for text, titles in groups.items()
    )


def _cost(result: Result | None) -> str:
    if result is None:
        return ""
    return (
        f"{_seconds(result['seconds'])} ({_seconds(result['cpu_seconds'])}), {_gigabytes(result)}"
    )


def _ratios(large: Result | None, base: Result | None) -> str:
    if large is None or base is None:
        return ""
    wall, cpu, memory = (
        large[key] / max(base[key], 0.01) for key in ("seconds", "cpu_seconds", "megabytes")
    )
    return f"{wall:.1f} ({cpu:.1f}), {memory:.1f}"


def _seconds(value: float) -> str:
    return f"{value:.{0 if value >= 20 else 1 if value >= 1 else 2}f}"


def _gigabytes(result: Result) -> str:
    return f"{result['megabytes'] / 1000:.2f}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) if lines[1:] else ""
