"""The methods that a comparison ranks, with their labels, settings and inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from inspect import signature
from itertools import chain
from typing import Any

from airmend.core.errors import InputError
from airmend.core.files import PathLike, setting_text
from airmend.core.options import Names, parse_names
from airmend.forecasting.methods import METHODS as FORECASTERS
from airmend.imputation.methods import METHODS as FILLERS
from airmend.models.registry import Registry

ALL_INPUTS = "all"
UNFILLED = "none"

Methods = str | Iterable[Any] | Mapping[str, Any]
InputSets = Names | Iterable[Names]


@dataclass(frozen=True)
class Candidate:
    """A method to compare, with its settings and inputs. It gets one line of the ranking.

    Attributes:
        method: A method's name, or an object that follows the task's protocol.
        label: What the results call it; by default its name or class.
        settings: The named method's settings.
        inputs: The only columns that it sees beside the target. `all`, the default, stands for
            every pollutant, the weather and `*_model` columns.
        fill_with: For a forecaster, the fill method that completes its history first.
    """

    method: Any
    label: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    inputs: Names | None = None
    fill_with: str | None = None

    @property
    def named(self) -> bool:
        """Whether this is one of airmend's methods, and not the user's object."""
        return isinstance(self.method, str)

    @property
    def runs_on_workers(self) -> bool:
        """Whether it may run in another process, and give the same result there.

        A user's object may not survive the journey, and PyTorch's sums depend on its threads.
        """
        names = {self.method, (self.fill_with or "").split(":")[0]} if self.named else set()
        entries = chain(FILLERS.entries.items(), FORECASTERS.entries.items())
        return self.named and not any(entry.extra for name, entry in entries if name in names)

    @property
    def warm_starts(self) -> list[PathLike]:
        """The saved models that its method or its filler starts training from."""
        filler = parse_candidate(self.fill_with).settings if self.fill_with else {}
        return [path for each in (self.settings, filler) if (path := each.get("warm_start"))]

    def describe(self) -> dict[str, Any]:
        """The candidate as plain values, for settings.json."""
        return vars(self) | {"method": setting_text(self.method)}


def parse_candidates(
    methods: Methods, registry: Registry[Any], inputs: InputSets | None = None
) -> list[Candidate]:
    """Read the methods, refuse any that cannot be made, and cross them with the input sets."""
    if isinstance(methods, Mapping):
        found = [replace(parse_candidate(each), label=str(key)) for key, each in methods.items()]
    elif isinstance(methods, str):
        found = [parse_candidate(each) for each in _split(methods)]
    else:
        several = methods if isinstance(methods, Iterable) else [methods]
        found = [parse_candidate(each) for each in several]
    if not found:
        raise InputError("Name at least one method. `airmend methods` lists them.")
    for candidate in found:
        if not candidate.named:
            _require_protocol(candidate, registry.task)
        registry.create(candidate.method, candidate.settings)
    sets = _input_sets(inputs)
    return _require_distinct(
        [
            _with_inputs(candidate, names, len(sets) > 1)
            for candidate in found
            for names in (sets if candidate.inputs is None else sets[:1])
        ]
    )


def parse_candidate(method: Any) -> Candidate:
    """Read a `Candidate`, a user's object, or a name with any settings after colons.

    >>> parse_candidate("knn:k=5")
    Candidate(method='knn', label='knn:k=5', settings={'k': '5'}, inputs=None, fill_with=None)
    """
    candidate = method if isinstance(method, Candidate) else Candidate(method)
    inputs = None if candidate.inputs is None else tuple(parse_names(candidate.inputs))
    if not candidate.named:
        return replace(
            candidate, label=candidate.label or type(candidate.method).__name__, inputs=inputs
        )
    name, *pairs = (part.strip() for part in candidate.method.split(":"))
    if not all("=" in pair for pair in pairs):
        raise InputError(f"Write a method's settings as in knn:k=5, not {candidate.method!r}.")
    settings = dict(pair.split("=", 1) for pair in pairs) | dict(candidate.settings)
    label = ":".join([name, *(f"{key}={value}" for key, value in settings.items())])
    return Candidate(name, candidate.label or label, settings, inputs, candidate.fill_with)


def cross_with_fillers(candidates: list[Candidate], fill_with: Names | None) -> list[Candidate]:
    """A candidate for each pair of a forecaster and a fill method; `none` fills nothing."""
    names = _split(fill_with) if isinstance(fill_with, str) else parse_names(fill_with)
    crossed = [candidate for candidate in candidates if candidate.fill_with or not names]
    for name in names:
        suffix, filler = ("", None) if name == UNFILLED else (f" after {name}", name)
        free = (candidate for candidate in candidates if not candidate.fill_with)
        crossed += [replace(each, label=each.label + suffix, fill_with=filler) for each in free]
    for name in {candidate.fill_with for candidate in crossed if candidate.fill_with}:
        chosen = parse_candidate(name)
        FILLERS.create(chosen.method, chosen.settings)
    return _require_distinct(crossed)


def named_inputs(candidates: Iterable[Candidate]) -> list[str]:
    """Every column that some candidate asks for."""
    names = (name for candidate in candidates for name in candidate.inputs or ())
    return [name for name in parse_names(names) if name != ALL_INPUTS]


def _require_protocol(candidate: Candidate, task: str) -> None:
    """Refuse an object of the user's that could only fail, before any other method has run."""
    method, answer = candidate.method, "estimate" if task == "fill" else "predict"
    if isinstance(method, type) or not hasattr(method, "fit"):
        raise InputError(f"{candidate.label} is not a method. Give a name, or an instance.")
    if list(signature(method.fit).parameters)[:2] == ["X", "y"]:
        raise InputError(
            f"{candidate.label} is fitted on X and y, but a method is given whole series. "
            "Wrap it in a small class, as in docs/guide-own-model.md."
        )
    if not hasattr(method, answer):
        raise InputError(f"{candidate.label} has no `{answer}`, so it is not a {task} method.")


def _require_distinct(candidates: list[Candidate]) -> list[Candidate]:
    label, count = Counter(candidate.label for candidate in candidates).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two methods are called {label!r}. Drop one, or label them in a dict.")
    return candidates


def _split(text: str) -> list[str]:
    """Split a list of methods at its commas, except those between the numbers of a setting.

    >>> _split("knn, sarimax:order=1,0,1,mice")
    ['knn', 'sarimax:order=1,0,1', 'mice']
    """
    names: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if names and part[0].isdigit() and "=" in names[-1]:
            names[-1] += f",{part}"
        else:
            names.append(part)
    return names


def _input_sets(inputs: InputSets | None) -> list[tuple[str, ...]]:
    """Parse `inputs`. A text or a list of names is one set; a list of lists is several."""
    given: list[Any] = [inputs] if isinstance(inputs, str) else list(inputs or [ALL_INPUTS])
    if all(isinstance(each, str) and "," not in each for each in given):
        given = [given]
    return [tuple(parse_names(each)) for each in given]


def _with_inputs(candidate: Candidate, names: tuple[str, ...], several: bool) -> Candidate:
    if candidate.inputs is not None:
        return candidate
    suffix = f" [{'+'.join(names)}]" if several else ""
    return replace(candidate, label=candidate.label + suffix, inputs=names)


Entrant = Candidate  # Its name in the manual of 0.1.0.
