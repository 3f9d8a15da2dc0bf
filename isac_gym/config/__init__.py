"""Every setting of the simulator, as frozen and validated dataclasses."""

from isac_gym.config.calibration import Calibration, Term
from isac_gym.config.config import Config
from isac_gym.config.control import Control
from isac_gym.config.grid import Grid
from isac_gym.config.ranges import Ranges

__all__ = ["Calibration", "Config", "Control", "Grid", "Ranges", "Term"]
