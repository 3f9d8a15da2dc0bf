"""Error rates and goodput of several links, against SNR or speed: `isac-gym link`."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from isac_gym.bench.error_rates import LinkResult, Point, plan_points
from isac_gym.cell import Cell
from isac_gym.config import Config
from isac_gym.files import write_csv
from isac_gym.jobs.outputs import claim_directory
from isac_gym.jobs.workers import run_jobs
from isac_gym.phy.coding.tables import MCS_TABLES
from isac_gym.viz.link_curves import KMH_PER_MPS, draw_link_curves
from isac_gym.viz.report import save_figure

TABLE, FIGURE = "link.csv", "link.pdf"


class LinkCurves:
    """A curve for each of the config's waveforms and each MCS, where None is link adaptation.

    `uncoded` adds each MCS's modulation with no code. `options` are those of `measure_link`.
    Everything is checked here, before anything is measured.
    """

    def __init__(
        self,
        config: Config,
        mcs: Sequence[int | None],
        snr_db: ArrayLike,
        channel: str | Cell | None = None,
        *,
        uncoded: bool = False,
        speed_mps: ArrayLike | None = None,
        **options: Any,
    ) -> None:
        if uncoded and None in mcs:
            raise ValueError("an uncoded curve takes its modulation from an MCS; name the MCS")
        if not len(mcs):
            raise ValueError("give at least one MCS")
        self._options = {"config": config, "channel": channel, **options}
        rows, self._jobs = [], []
        speeds = [None] if speed_mps is None else np.ravel(speed_mps).tolist()
        for name, waveform in zip(config.waveform_names, config.waveforms, strict=True):
            seen = set()
            for coding, index in ((c, i) for c in ("ldpc", "none")[: 1 + uncoded] for i in mcs):
                curve = {"waveform": waveform, "mcs": index, "coding": coding}
                points = list(
                    plan_points(**curve, snr_db=snr_db, speed_mps=speed_mps, **self._options)
                )
                scheme = _scheme(points[0].link.config, index)
                if scheme in seen:
                    continue
                seen.add(scheme)
                for point, speed in zip(points, cycle(speeds)):
                    place = {"snr_db": point.snr_db, "speed_mps": speed}
                    rows.append({"waveform": name, "scheme": scheme, **place})
                    self._jobs.append(curve | place)
        self._table, self.title = pd.DataFrame(rows), _title(points[0], self._jobs)

    def measure(self, workers: int | None = 1) -> pd.DataFrame:
        """A row for each point, with the fields of `LinkResult`."""
        job = partial(_measure, self._options)
        results = dict(run_jobs(job, self._jobs, workers, description="Measuring"))
        return self._table.join(pd.DataFrame([results[index] for index in sorted(results)]))

    def write(self, out: Path, record: str, overwrite: bool, workers: int | None) -> pd.DataFrame:
        """Measure, and write the table and the figure into the directory `out`."""
        with claim_directory(out, (TABLE, FIGURE), record, overwrite) as output:
            table = self.measure(workers)
            figure = draw_link_curves(table, self.title, ("bler", "ber", "goodput_bps_per_hz"))
            output.begin()
            write_csv(table, out / TABLE, overwrite=True)
            save_figure(figure, out / FIGURE)
        return table


def _measure(options: dict[str, Any], job: dict[str, Any]) -> LinkResult:
    return next(plan_points(**job, **options)).measure()


def _scheme(config: Config, mcs: int | None) -> str:
    if mcs is None:
        return "adaptive MCS"
    bits, rate = MCS_TABLES[config.mcs_table][mcs]
    modulation = "QPSK" if bits == 2 else f"{2**bits}-QAM"
    return (
        f"uncoded {modulation}"
        if config.coding == "none"
        else f"MCS {mcs}: {modulation}, rate {rate:.2f}"
    )


def _title(point: Point, jobs: list[dict[str, Any]]) -> str:
    """What all the points share."""
    config, parts = point.link.config, [point.channel.profile]
    speeds, snrs_db = ({job[name] for job in jobs} for name in ("speed_mps", "snr_db"))
    if len(speeds) > 1:
        parts.append(f"{snrs_db.pop():g} dB")
    elif None not in speeds:
        parts.append(f"{KMH_PER_MPS * speeds.pop():g} km/h")
    if None not in speeds:
        parts.append(f"{config.carrier_hz / 1e9:g} GHz")
    parts.append(f"{point.channel.bandwidth_hz / 1e6:g} MHz")
    if config.subcarrier_spacing_hz:
        parts.append(f"{config.subcarrier_spacing_hz / 1e3:g} kHz spacing")
    shown = "csi", "equalizer", "amplifier"
    return ", ".join([*parts, *(f"{name}={getattr(config, name)}" for name in shown)])
