"""The learners for one target: a regression, and trees and networks that correct it.

Time is cut into blocks, dealt into folds. Each learner is trained once without each fold, which
gives held-out forecasts of the whole record. Those decide how much each learner counts at each
lead. New forecasts average the folds' learners, so nothing is trained twice.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from airmend.core.arrays import Floats, Ints
from airmend.forecasting.auto.inputs import Feature, Inputs
from airmend.forecasting.auto.perceptron import Perceptron
from airmend.forecasting.auto.regression import apply_effects, fit_effects
from airmend.forecasting.auto.sampling import Lesson
from airmend.models.boosting import Trees
from airmend.models.saving import Stored
from airmend.models.tasks import run_tasks

_HALF_LIFE_DAYS = 550  # Of a row's weight for the trees and the networks.
_TRUST = np.array([1.0, 0.3, 0.5])  # In regression, trees and networks, before the evidence.
_TRUST_DAYS = 15  # The weight of that.
_TRUST_RANGE = ([0.85, 0, 0], 1.2)
_SEASONED_DAYS = 700  # From when the correctors count fully; a third of it with known values.
_ROUNDS, _STEPS = 65, 800
_TREES: dict[str, Any] = {
    "objective": "huber",
    "alpha": 0.7,
    "num_leaves": 15,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 31,
    "bin_construct_sample_cnt": 5_000,
    "num_threads": 1,
}


@dataclass
class Ensemble(Stored):
    """The fitted learners.

    Attributes:
        inputs: How features are prepared.
        effects: The regression's, by fold.
        trees: By fold.
        networks: By fold.
        trust: The weights of the three learners, shaped (fold + 1, lead, learner). A fold's were
            chosen without it, and the last are for new forecasts.
    """

    inputs: Inputs
    effects: list[Floats]
    trees: list[Trees]
    networks: list[Perceptron]
    trust: Floats

    @classmethod
    def fit(
        cls,
        features: list[Feature],
        matrix: Floats,
        lesson: Lesson,
        hours: Floats,
        effort: float,
        seed: int,
    ) -> Ensemble:
        """Train for leads that lie so many `hours` ahead. `effort` scales the correctors' work."""
        prepare = Inputs.fit(features, matrix, hours, lesson.days)
        inputs, bands, informed = prepare.standard(matrix), prepare.bands, prepare.informed
        lead, target, weight = lesson.lead, lesson.target, lesson.weight
        penalty = prepare.penalty(inputs, lesson.days_ago, lesson.days)
        effects = fit_effects(inputs, bands, lead, target, weight, penalty, lesson.allowed)
        recent, noise = weight * 0.5 ** (lesson.days_ago / _HALF_LIFE_DAYS), prepare.noise()

        def train(fold: int) -> tuple[Trees, Perceptron]:
            rows = np.flatnonzero(lesson.allowed[fold])
            linear = apply_effects(effects[fold], inputs, bands[lead])
            wide, left = prepare.widened(inputs, lead, linear), target - linear
            trees = Trees.fit(
                wide[rows, : inputs.shape[1]],
                left[rows],
                weight=recent[rows] / recent[rows].mean(),
                rounds=max(round(_ROUNDS * effort * (1.5 if informed else 1)), 1),
                seed=seed + fold,
                learning_rate=0.14 if informed else 0.09,
                min_data_in_leaf=max(len(rows) // 100, 15),
                **_TREES,
            )
            rng, steps = np.random.default_rng([seed, fold]), max(round(_STEPS * effort), 1)
            network = Perceptron.fit(wide, left, recent, rows, noise=noise, steps=steps, rng=rng)
            return trees, network

        trees, networks = zip(*run_tasks(train, range(len(effects)), "threads"), strict=True)
        fitted = cls(prepare, effects, list(trees), list(networks), np.empty(0))
        # Held-out weeks cannot show how a corrector fails in a season that it has never seen.
        seen = min(lesson.days / _SEASONED_DAYS * (3 if informed else 1), 1)
        seen /= 1 if hours[0] < 24 else 2.5  # Daily data give them far fewer rows to learn from.
        return replace(fitted, trust=fitted._weigh(inputs, lesson) * [1, seen, seen])

    def predict(self, matrix: Floats, lead: Ints, fold: Ints | None = None) -> Floats:
        """What to add to the starting forecast; given each row's `fold`, as held-out forecasts."""
        inputs = self.inputs.standard(matrix)
        if fold is not None:
            return (self._held_out(inputs, lead, fold) * self.trust[fold, lead]).sum(axis=1)
        parts = np.mean([self._parts(each, inputs, lead) for each in range(len(self.effects))], 0)
        return (parts * self.trust[-1, lead]).sum(axis=1)

    def explain(self, matrix: Floats, lead: Ints) -> dict[str, Floats]:
        """Split `predict` among the drivers.

        The regression's shares are exact, and the trees' are LightGBM's own. A network's share is
        the mean of what a driver adds to no others and what it adds to all the others. One fold's
        correctors stand for all, and what is then left over goes to the drivers in proportion.
        """
        inputs, shares = self.inputs.standard(matrix), self.inputs.bands[lead]
        names, driver = np.unique(self.inputs.drivers, return_inverse=True)
        members = np.eye(len(names), dtype=np.float32)[driver]
        effects = np.mean(self.effects, axis=0)

        def widened(kept: Floats) -> Floats:
            some = inputs * np.r_[kept, 1].astype(np.float32)
            return self.inputs.widened(some, lead, apply_effects(effects, some, shares))

        def network(kept: Floats) -> Floats:
            return self.networks[0].predict(widened(kept))

        everything = members.sum(axis=1)
        linear = (inputs * (shares @ effects.T))[:, :-1] @ members
        boosted = self.trees[0].contributions(widened(everything)[:, : len(driver) + 1])
        boosted = boosted[:, :-2] @ members + boosted[:, -2:-1] * _proportions(linear)
        alone = np.column_stack([network(one) - network(1 - one) for one in members.T])
        learned = (alone + (network(everything) - network(0 * everything))[:, None]) / 2
        parts = np.einsum("lrd,rl->rd", [linear, boosted, learned], self.trust[-1, lead])
        left = self.predict(matrix, lead) - parts.sum(axis=1)
        parts += left[:, None] * _proportions(parts)
        return dict(zip(names.tolist(), parts.T, strict=True))

    def _parts(self, fold: int, inputs: Floats, lead: Ints) -> Floats:
        linear = apply_effects(self.effects[fold], inputs, self.inputs.bands[lead])
        wide = self.inputs.widened(inputs, lead, linear)
        boosted = self.trees[fold].predict(wide[:, : inputs.shape[1]])
        return np.column_stack([linear, boosted, self.networks[fold].predict(wide)])

    def _held_out(self, inputs: Floats, lead: Ints, fold: Ints) -> Floats:
        parts = np.zeros((len(inputs), len(_TRUST)))
        for each in np.unique(fold):
            rows = fold == each
            parts[rows] = self._parts(each, inputs[rows], lead[rows])
        return parts

    def _weigh(self, inputs: Floats, lesson: Lesson) -> Floats:
        """Regress the outcomes on the held-out parts, under an absolute loss, band by band."""
        parts = self._held_out(inputs, lesson.lead, lesson.fold)
        error = lesson.target - parts @ _TRUST
        size = np.abs(error).mean() + 1e-6
        weight = lesson.weight * size / np.maximum(np.abs(error), size / 2)
        prior = np.eye(len(_TRUST)) * size**2 * _TRUST_DAYS / lesson.days
        trust = []
        for rows in (*lesson.allowed, np.ones(len(parts), bool)):
            by_band = []
            for band in self.inputs.bands[lesson.lead[rows]].T:
                share = band * weight[rows] / (band @ weight[rows] + 1e-9)
                weighted = parts[rows].T * share
                change = np.linalg.solve(weighted @ parts[rows] + prior, weighted @ error[rows])
                by_band.append(np.clip(_TRUST + change, *_TRUST_RANGE))
            trust.append(self.inputs.bands @ np.array(by_band))
        return np.array(trust)


def _proportions(parts: Floats) -> Floats:
    return np.abs(parts) / (np.abs(parts).sum(axis=1, keepdims=True) + 1e-12)
