"""NR's LDPC code against Sionna's: the encoder's output, and the whole link's block errors."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.bench.validation.trial import Finding, Trial, curve
from isac_gym.phy.coding.blocks import encode_blocks
from isac_gym.phy.coding.plan import plan_block
from isac_gym.viz.curves import Curve, Panel

_ALLOWED_DB = 0.3
#: Our own curve is measured at these offsets from the middle of Sionna's.
_OFFSETS_DB = np.arange(-0.75, 0.76, 0.15)
_FRAMES = 1000


def check(trial: Trial) -> Finding:
    vectors, errors = (
        pd.read_csv(
            Path(__file__).with_name(f"ldpc_{name}.csv"),
            comment="#",
            dtype={"version_0": str, "version_2": str},
        )
        for name in ("vectors", "bler")
    )
    matches = [
        curve(
            f"redundancy version {version}",
            vectors["k"],
            [float(_matches(row, version)) for row in vectors.itertuples()],
            1,
        )
        for version in (0, 2)
    ]
    gaps = [_gap_curve(trial, mcs, rows) for mcs, rows in errors.groupby("mcs")]
    return Finding(
        "Channel code",
        "The encoder's rate-matched and interleaved output must equal Sionna 2.2's, for blocks "
        "that cover both base graphs and every lifting set. Then OFDM sends transport blocks "
        "through AWGN, with the channel known. It must reach each of Sionna's BLERs within "
        f"{_ALLOWED_DB} dB of Sionna's SNR, and nothing is added to that tolerance. Our SNR for a "
        "BLER comes from a normal distribution function fitted to our points. Sionna decodes by "
        "belief propagation.",
        [
            Panel(
                "LDPC encoder against Sionna 2.2",
                "Message bits",
                "1 if the output is equal",
                matches,
            ),
            Panel(
                "LDPC BLER against Sionna 2.2", "Sionna's BLER", "Our SNR less Sionna's (dB)", gaps
            ),
        ],
    )


def _matches(row: Any, version: int) -> bool:
    state, message = row.k, []
    for _ in range(row.k):
        state = (1103515245 * state + 12345) % 2**31
        message.append(state >> 16 & 1)
    code = plan_block(row.k, row.n // row.bits, row.bits, version=version)
    digest = hashlib.sha256(encode_blocks(code, np.array([message]))[0].T.tobytes()).hexdigest()
    same_graph = (code["graph"], code["z"]) == (row.graph, row.z)
    return same_graph and digest.startswith(getattr(row, f"version_{version}"))


def _gap_curve(trial: Trial, mcs: Any, rows: pd.DataFrame) -> Curve:
    link, frames = Link("ofdm(pilots=2)", mcs=mcs, coding="ldpc"), trial.count(_FRAMES)
    snrs_db = rows["snr_db"].mean() + _OFFSETS_DB
    ours = np.array(
        [link.measure(Channel("AWGN"), db, frames, trial.generator).lost.mean() for db in snrs_db]
    )
    theirs = (rows["block_errors"] / rows["blocks"]).to_numpy()
    falling, gaps_db = (ours > 0) & (ours < 1), np.full(len(rows), np.nan)
    if falling.sum() > 1:
        scores = ndtri(ours[falling])
        # The inverse of each score's standard error.
        weights = np.exp(-(scores**2) / 2) / np.sqrt(ours * (1 - ours))[falling]
        slope, intercept = np.polyfit(snrs_db[falling], scores, 1, w=weights)
        gaps_db = (ndtri(theirs) - intercept) / slope - rows["snr_db"].to_numpy()
    return curve(f"MCS {mcs}", theirs, gaps_db.tolist(), 0, allowance=_ALLOWED_DB)
