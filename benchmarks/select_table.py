"""Time `isac-gym select FILE --model` on large tables, start-up and file writing included.

python benchmarks/select_table.py MODEL.skops [--rows 100000 1000000]
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from isac_gym.experiments.selectors import load_selector
from isac_gym.scenario import FIELDS
from isac_gym.simulation import episode_seeds, sample_scenarios


def write_table(path: Path, model: Path, rows: int) -> None:
    """Scenarios within the model's range at full precision, beside two columns of a user's own."""
    selector = load_selector(model)
    pool = sample_scenarios(episode_seeds(0, 5000), selector.config)
    pool = pool[~selector.select(pool, extrapolate=True).extrapolated]
    table = pd.DataFrame(np.random.default_rng(0).choice(pool, rows), columns=FIELDS)
    table.assign(site=[f"site {row % 977}" for row in range(rows)]).to_csv(path, index_label="id")


def time_select(table: Path, model: Path) -> tuple[float, float, int]:
    """Wall seconds, peak memory in MiB, and the rows printed."""
    command = [sys.executable, "-m", "isac_gym", "select", str(table), "--model", str(model)]
    with table.with_suffix(".out").open("w+") as printed:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=printed).pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit("select failed")
        printed.seek(0)
        return seconds, usage.ru_maxrss / 1024, sum(1 for _ in printed) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    print(f"{'rows':>10} {'seconds':>8} {'us a row':>9} {'peak MiB':>9}")
    for rows in arguments.rows:
        with TemporaryDirectory() as directory:
            table = Path(directory, "table.csv")
            # A child's peak memory starts at its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_table, table, arguments.model, rows).result()
            seconds, peak_mib, printed = time_select(table, arguments.model)
        print(f"{printed:>10,} {seconds:>8.1f} {1e6 * seconds / rows:>9.1f} {peak_mib:>9.0f}")


if __name__ == "__main__":
    main()
