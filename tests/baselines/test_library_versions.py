"""Models that were saved under another release of scikit-learn."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from isac_gym import load_selector

STORED = Path(__file__).parents[1] / "stored" / "boosting-sklearn-1.6.skops"
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*simulator version"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


def test_an_older_boosting_model_answers_as_it_did_when_saved():
    scenarios = [[0.3, 0.4, 0.3, 15, 1e-7, speed * 30, 4e7, speed] for speed in (10, 60)]
    probability = load_selector(STORED).select(scenarios).probability
    np.testing.assert_allclose(probability[:, 0], [0.85332181, 0.11740139])


def test_a_model_that_cannot_open_names_its_version(tmp_path):
    with ZipFile(STORED) as old, ZipFile(path := tmp_path / "a.skops", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"CyHalfBinomialLoss", b"CyFutureLoss")
            new.writestr(name, content.replace(b"1.6.1", b"7.0.0"))
    with pytest.raises(ValueError, match=r"saved with scikit-learn 7\.0\.0"):
        load_selector(path)
