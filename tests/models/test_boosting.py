"""Trees held as arrays, against LightGBM's own model."""

import os
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import lightgbm
import numpy as np
import pytest

from airmend import InputError
from airmend.models.boosting import Trees

FEATURES = np.random.default_rng(0).normal(size=(300, 4))
TARGET = FEATURES[:, 0] * FEATURES[:, 1] + 5
FEATURES[::7, 1] = np.nan
OPTIONS = {"objective": "huber", "num_leaves": 6, "seed": 0, "verbosity": -1}


@pytest.mark.parametrize("features", [FEATURES, np.zeros_like(FEATURES)], ids=["splits", "none"])
def test_predictions_and_contributions_are_lightgbms(features):
    trees = Trees.fit(features, TARGET, rounds=8, **OPTIONS)
    own = lightgbm.train(OPTIONS, lightgbm.Dataset(features, TARGET), 8)
    np.testing.assert_allclose(trees.predict(features), own.predict(features), rtol=1e-12)
    np.testing.assert_allclose(
        deepcopy(trees).contributions(features), own.predict(features, pred_contrib=True)
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [("left_child", 0), ("right_child", -99), ("split_feature", 4), ("decision_type", 1)],
)
def test_unsound_trees_never_reach_lightgbm(name, value):
    trees = Trees.fit(FEATURES, TARGET, rounds=3, **OPTIONS)
    altered = trees.nodes[name].copy()
    altered[2] = value
    for nodes in altered, trees.nodes[name][:-1]:
        with pytest.raises(InputError, match="trees are damaged"):
            replace(trees, nodes=trees.nodes | {name: nodes}).predict(FEATURES)


def test_trees_can_be_trained_and_used_on_several_threads_at_once():
    """LightGBM has one thread count for the whole process, and crashes if it rises midway."""
    script = """
import threading
import numpy as np
from airmend.models.boosting import Trees

rng = np.random.default_rng(0)
sparse = rng.random((2000, 60)) * (rng.random((2000, 60)) < 0.1)
fit = lambda: Trees.fit(sparse, sparse[:, 0], rounds=1, seed=0)
trees, training = fit(), threading.Thread(target=lambda: [fit() for _ in range(60)])
training.start()
while training.is_alive():
    trees.predict(sparse[:1]), trees.contributions(sparse[:1])
"""
    environment = os.environ | {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
