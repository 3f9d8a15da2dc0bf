"""The process-wide random generators, which SB3 and many users' wrappers draw from."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from numpy.random import mtrand


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Afterwards Python's, NumPy's and torch's generators go on as if nothing had been drawn."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        # Unlike the bit generator, this state includes the spare normal that `randn` keeps.
        restore.callback(mtrand.set_state, mtrand.get_state(legacy=False))
        restore.callback(mtrand.set_bit_generator, mtrand.get_bit_generator())
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
        yield
