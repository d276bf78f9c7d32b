"""The learners for one target: a regression, and networks and trees that correct it.

Time is cut into blocks, dealt into folds. Each learner is trained once without each fold, which
gives held-out forecasts of the whole record. Those decide how much the correctors count at each
lead. New forecasts average the folds' learners, so nothing is trained twice.

Trees are grown only where the coming weather is known. Elsewhere they add nothing to the networks.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from airmend.core.arrays import Floats, Ints
from airmend.forecasting.auto.perceptron import Perceptron
from airmend.forecasting.auto.preprocessing import Feature, Preprocessor
from airmend.forecasting.auto.regression import apply_effects, fit_effects
from airmend.forecasting.auto.sampling import TrainingSet
from airmend.models.boosting import Trees
from airmend.models.stored import Stored
from airmend.parallel.tasks import run_tasks

# The trees' and the networks' weights before the evidence.
_PRIOR_BLEND, _PRIOR_BLEND_IF_KNOWN = np.array([0.0, 0.65]), np.array([0.3, 0.5])
_PRIOR_BLEND_DAYS = 15  # The evidence that this prior is worth.
_MOST_BLEND = 1.2
_FULL_BLEND_DAYS = 700  # From when the correctors count fully; a third of it with known values.
_ROUNDS, _STEPS = 100, 800
_FULL_STEPS_ROWS = 100_000  # Without known values, fewer rows need fewer updates.
_HIDDEN, _HIDDEN_IF_KNOWN = (32, 32), (64, 32)
_TREES: dict[str, Any] = {
    "objective": "huber",
    "alpha": 0.7,
    "learning_rate": 0.14,
    "num_leaves": 15,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 31,
}


@dataclass
class Ensemble(Stored):
    """The fitted learners.

    Attributes:
        preprocessor: Names the features, and prepares them.
        effects: The regression's coefficients, by fold.
        trees: By fold; None where there are none.
        networks: By fold.
        blend: What the trees' and the networks' outputs are multiplied by, shaped
            (fold + 1, lead, 2). A fold's was chosen without it, and the last is for new forecasts.
    """

    preprocessor: Preprocessor
    effects: list[Floats]
    trees: list[Trees | None]
    networks: list[Perceptron]
    blend: Floats

    @classmethod
    def fit(
        cls,
        features: list[Feature],
        matrix: Floats,
        training: TrainingSet,
        hours: Floats,
        effort: float,
        seed: int,
    ) -> Ensemble:
        """Train for leads that lie so many `hours` ahead. `effort` scales the correctors' work."""
        preprocessor = Preprocessor.fit(features, matrix, hours, training.days)
        inputs, informed = preprocessor.standard(matrix), preprocessor.informed
        lead, weight = training.lead, training.weight
        effects, linear = _regress(preprocessor, inputs, training)
        # The correctors learn errors relative to the lead's, or they would swamp the first hours.
        missed, shares = np.abs(training.target - np.mean(linear, axis=0)), preprocessor.bands[lead]
        sizes = preprocessor.bands @ (missed @ shares / (shares.sum(axis=0) + 1e-9)) + 1e-9
        sizes /= sizes.max()
        left = (training.target - linear) / sizes[lead]

        steps = _STEPS * effort * (1 if informed else min(len(lead) / _FULL_STEPS_ROWS, 1) ** 0.4)

        def train(fold: int) -> tuple[Trees | None, Perceptron, Floats]:
            rows = np.flatnonzero(training.allowed[fold])
            wide = preprocessor.corrector_inputs(inputs, lead, linear[fold])
            trees = None
            if informed:
                trees = Trees.fit(
                    wide[rows, : len(features) + 1],
                    left[fold, rows],
                    weight=weight[rows] / weight[rows].mean(),
                    rounds=max(round(_ROUNDS * effort), 1),
                    seed=seed + fold,
                    min_data_in_leaf=max(len(rows) // 100, 15),
                    bin_construct_sample_cnt=max(round(5_000 * min(effort, 1)), 1_000),
                    **_TREES,
                )
            network = Perceptron.fit(
                wide,
                left[fold],
                weight,
                rows,
                noise=(preprocessor.noisiness()[lead], preprocessor.noise()),
                hidden=_HIDDEN_IF_KNOWN if informed else _HIDDEN,
                steps=max(round(steps), 1),
                rng=np.random.default_rng([seed, fold]),
            )
            unseen = wide[training.fold == fold]
            return trees, network, _corrections(trees, network, unseen, len(features))

        trees, networks, tried = zip(*run_tasks(train, range(len(effects)), "threads"), strict=True)
        held_out = np.empty((len(lead), 2))
        held_out[np.argsort(training.fold, kind="stable")] = np.concatenate(tried)
        wanted = left[training.fold, np.arange(len(lead))]
        prior = _PRIOR_BLEND_IF_KNOWN if informed else _PRIOR_BLEND
        blend = _fit_blend(held_out, wanted, prior, training, preprocessor.bands) * sizes[:, None]
        # Held-out weeks cannot show how a corrector fails in a season that it has never seen.
        seen = min(training.evidence / _FULL_BLEND_DAYS * (3 if informed else 1), 1)
        seen /= 1 if hours[0] < 24 else 2.5  # Daily data give them far fewer rows to learn from.
        return cls(preprocessor, effects, list(trees), list(networks), seen * blend)

    def predict(self, matrix: Floats, lead: Ints) -> Floats:
        """What to add to the starting forecast."""
        inputs = self.preprocessor.standard(matrix)
        terms, blend = self.preprocessor.terms(inputs), self.blend[-1, lead]
        folds = range(len(self.effects))
        return np.mean(
            [self._predict_fold(fold, inputs, terms, lead, blend) for fold in folds], axis=0
        )

    def predict_held_out(self, matrix: Floats, lead: Ints, folds: Ints) -> Floats:
        """As `predict`, each row by the learners that did not train on its fold."""
        added = np.empty(len(matrix))
        for fold in np.unique(folds):
            rows = folds == fold
            inputs = self.preprocessor.standard(matrix[rows])
            terms, blend = self.preprocessor.terms(inputs), self.blend[fold, lead[rows]]
            added[rows] = self._predict_fold(fold, inputs, terms, lead[rows], blend)
        return added

    def explain(self, matrix: Floats, lead: Ints, total: Floats) -> dict[str, Floats]:
        """Split `total`, the result of `predict`, among the drivers.

        The regression's shares are exact, and the trees' are LightGBM's own. A network's share is
        the mean of what a driver adds to no others and what it adds to all the others. One fold's
        correctors stand for all, and what is then left over goes to the drivers in proportion.
        """
        inputs, shares = self.preprocessor.standard(matrix), self.preprocessor.bands[lead]
        names, driver = np.unique(self.preprocessor.drivers, return_inverse=True)
        members = np.eye(len(names), dtype=np.float32)[driver]
        by_term = self.preprocessor.terms(inputs) * (shares @ np.mean(self.effects, axis=0).T)
        linear = by_term[:, :-1] @ members[self.preprocessor.term_features()]

        def corrector_inputs(kept: Floats) -> Floats:
            return self.preprocessor.corrector_inputs(
                inputs * kept[driver], lead, linear @ kept + by_term[:, -1]
            )

        def network(kept: Floats) -> Floats:
            return self.networks[0].predict(corrector_inputs(kept))

        everything = np.ones(len(names), np.float32)
        boosted = np.zeros_like(linear)
        if trees := self.trees[0]:
            each = trees.contributions(corrector_inputs(everything)[:, : len(driver) + 1])
            boosted = each[:, :-2] @ members + each[:, -2:-1] * _proportions(linear)
        alone = np.column_stack([network(one) - network(1 - one) for one in np.diag(everything)])
        learned = (alone + (network(everything) - network(0 * everything))[:, None]) / 2
        parts = linear + np.einsum("lrd,rl->rd", [boosted, learned], self.blend[-1, lead])
        parts += (total - parts.sum(axis=1))[:, None] * _proportions(parts)
        return dict(zip(names.tolist(), parts.T, strict=True))

    def _predict_fold(
        self, fold: int, inputs: Floats, terms: Floats, lead: Ints, blend: Floats
    ) -> Floats:
        """The forecast of one fold's learners."""
        linear = apply_effects(self.effects[fold], terms, self.preprocessor.bands[lead])
        wide = self.preprocessor.corrector_inputs(inputs, lead, linear)
        corrections = _corrections(self.trees[fold], self.networks[fold], wide, inputs.shape[1])
        return linear + (corrections * blend).sum(axis=1)


def _regress(
    preprocessor: Preprocessor, inputs: Floats, training: TrainingSet
) -> tuple[list[Floats], Floats]:
    """Each fold's effects, and what they give for every row, shaped (fold, row)."""
    terms, shares = preprocessor.terms(inputs), preprocessor.bands[training.lead]
    penalty = preprocessor.penalty(inputs, training.days_ago, training.evidence)
    return fit_effects(terms, shares, training.target, training.weight, penalty, training.allowed)


def _corrections(trees: Trees | None, network: Perceptron, wide: Floats, features: int) -> Floats:
    """What the trees and the network add, shaped (row, 2)."""
    boosted = trees.predict(wide[:, : features + 1]) if trees and len(wide) else np.zeros(len(wide))
    return np.column_stack([boosted, network.predict(wide)])


def _fit_blend(
    corrections: Floats, wanted: Floats, prior: Floats, training: TrainingSet, bands: Floats
) -> Floats:
    """Regress what was `wanted` on held-out `corrections`, under an absolute loss, band by band."""
    error = wanted - corrections @ prior
    size = np.abs(error).mean() + 1e-6
    weight = training.weight * size / np.maximum(np.abs(error), size / 2)
    ridge = np.eye(len(prior)) * size**2 * _PRIOR_BLEND_DAYS / training.days
    blend = []
    for rows in (*training.allowed, np.ones(len(error), bool)):
        share = bands[training.lead] * (weight * rows)[:, None]
        weighted = (share / (share.sum(axis=0) + 1e-9)).T[:, None] * corrections.T
        change = np.linalg.solve(weighted @ corrections + ridge, weighted @ error[:, None])
        blend.append(bands @ np.clip(prior + change[..., 0], 0, _MOST_BLEND))
    return np.array(blend)


def _proportions(parts: Floats) -> Floats:
    return np.abs(parts) / (np.abs(parts).sum(axis=1, keepdims=True) + 1e-12)
