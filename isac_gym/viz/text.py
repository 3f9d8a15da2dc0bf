"""A cell and its scenario in plain text. Needs no plotting library."""

import numpy as np
from numpy.typing import ArrayLike

from isac_gym.cell import CellView
from isac_gym.metrics import OBJECTIVES

# A character is about twice as tall as it is wide.
_ROWS, _COLUMNS = 17, 35
_SYMBOLS = np.array(["s", "c", "j"])


def scenario_lines(scenario: ArrayLike) -> list[str]:
    """z in the units that people quote."""
    rho_s, rho_c, rho_sc, snr_db, delay_s, doppler_hz, bandwidth_hz, speed_mps = np.asarray(
        scenario
    )
    return [
        f"demand {rho_s:.0%} s, {rho_c:.0%} c, {rho_sc:.0%} j",
        f"SNR {snr_db:.1f} dB",
        f"delay spread {delay_s * 1e9:.0f} ns",
        f"Doppler spread {doppler_hz:.0f} Hz",
        f"bandwidth {bandwidth_hz / 1e6:.4g} MHz",
        f"mean speed {speed_mps:.1f} m/s",
    ]


def cell_text(view: CellView) -> str:
    """A map of the users, beside the scenario, the chosen waveform and its objectives."""
    angles = np.linspace(0, 2 * np.pi, 120)
    layers = (
        (np.column_stack([np.cos(angles), np.sin(angles)]), "."),
        (view.positions_m / view.radius_m, _SYMBOLS[view.classes]),
        (np.zeros((1, 2)), "B"),
    )
    canvas = np.full((_ROWS, _COLUMNS), " ")
    for points, symbols in layers:
        shares = (np.clip(points, -1, 1) * (1, -1) + 1) / 2
        columns, rows = np.rint(shares * (_COLUMNS - 1, _ROWS - 1)).astype(int).T
        canvas[rows, columns] = symbols

    notes = [f"step {view.step}, radius {view.radius_m:g} m", *scenario_lines(view.scenario), ""]
    notes.append(f"waveform {view.waveform or 'not chosen yet'}")
    if view.objectives is not None:
        values = [*zip(OBJECTIVES, view.objectives, strict=True), ("utility", sum(view.objectives))]
        notes += [f"  {name:<14}{value:.3f}" for name, value in values]
    notes += [""] * (_ROWS - len(notes))
    lines = [f"{''.join(row)}   {note}".rstrip() for row, note in zip(canvas, notes, strict=True)]
    return "\n".join([*lines, "B base station   s sensing   c communication   j joint", ""])
