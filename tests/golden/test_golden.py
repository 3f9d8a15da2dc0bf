"""No simulated number moves by accident. GOLDEN=exact asks for the very bits of this machine."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest

cases = runpy.run_path(str(Path(__file__).with_name("cases.py")))


@pytest.mark.parametrize("name", cases["CASES"])
def test_outputs_are_as_pinned(name):
    with np.load(cases["PINNED"]) as pinned:
        for key, values in cases["outputs"](name).items():
            if os.environ.get("GOLDEN") == "exact":
                np.testing.assert_array_equal(values, pinned[key], key)
            else:
                # Another processor rounds otherwise, which can flip a bit at a decision boundary.
                np.testing.assert_allclose(values, pinned[key], 2e-3, 1e-4, err_msg=key)
