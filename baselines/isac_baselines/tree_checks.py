"""Checks of loaded trees: scikit-learn follows their indices without looking at the bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.scenario import FIELDS


def check_forest(model: Any) -> None:
    for member in model.forest_.estimators_:
        tree = member.tree_
        if not 0 < tree.node_count <= tree.capacity:
            raise ValueError("a tree has the wrong number of nodes")
        _check_nodes(
            tree.children_left == -1, tree.children_left, tree.children_right, tree.feature
        )


def check_boosting(model: Any) -> None:
    # scikit-learn has no public view of these trees, nor of what reshapes their input.
    for ensemble in model.ensembles_:
        for (tree,) in ensemble._predictors:
            nodes = tree.nodes
            if nodes["is_categorical"].any() or ensemble._preprocessor is not None:
                raise ValueError("a tree has categorical features")
            _check_nodes(nodes["is_leaf"] != 0, nodes["left"], nodes["right"], nodes["feature_idx"])


def _check_nodes(
    leaf: NDArray[np.bool_], left: NDArray[Any], right: NDArray[Any], feature: NDArray[Any]
) -> None:
    children = np.stack([left, right])
    onward = ((children > np.arange(len(leaf))) & (children < len(leaf))).all(axis=0)
    if not len(leaf) or not (leaf | (onward & (feature >= 0) & (feature < len(FIELDS)))).all():
        raise ValueError("a tree's nodes point outside it")
