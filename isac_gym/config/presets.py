"""Typical deployments, each as the settings that differ from the default.

None changes the receivers or the calibration, and only NR's change the frame.
"""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    # A mid-band street cell. Buildings give long, rich echoes from all sides; traffic is slow.
    "urban": {
        "carrier_hz": 3.5e9,
        "cell_radius_m": 250.0,
        "channel": "TDL-C",
        "los_channel": "TDL-D",
        "targets": ("human", "vehicle"),
        "ranges": {
            "snr_db": (0.0, 25.0),
            "delay_spread_s": (100e-9, 1000e-9),
            "bandwidth_hz": (10e6, 100e6),
            "speed_mps": (0.0, 17.0),
            "doppler_ratio": (0.4, 0.7),
        },
    },
    # A roadside unit in the 5.9 GHz vehicle band, whose channels are narrow. Open ground gives
    # few, short echoes, and traffic runs at 60 to 180 km/h.
    "highway": {
        "carrier_hz": 5.9e9,
        "cell_radius_m": 500.0,
        "channel": "TDL-A",
        "los_channel": "TDL-D",
        "targets": ("vehicle",),
        "ranges": {
            "snr_db": (0.0, 25.0),
            "delay_spread_s": (20e-9, 200e-9),
            "bandwidth_hz": (10e6, 40e6),
            "speed_mps": (17.0, 50.0),
            "doppler_ratio": (0.15, 0.6),
        },
    },
    # A millimetre-wave hall. Short links give a high SNR, metal scatters from all sides, and wide
    # bands resolve workers and guided vehicles at walking pace.
    "indoor-factory": {
        "carrier_hz": 28e9,
        "cell_radius_m": 50.0,
        "channel": "TDL-B",
        "los_channel": "TDL-D",
        "targets": ("human", "agv"),
        "ranges": {
            "snr_db": (10.0, 35.0),
            "delay_spread_s": (15e-9, 100e-9),
            "bandwidth_hz": (50e6, 400e6),
            "speed_mps": (0.0, 3.0),
            "doppler_ratio": (0.5, 0.7),
        },
    },
    # Millimetre-wave masts beside the track, for trains at 200 to 500 km/h. A line of sight is
    # the rule, so both profiles have one, and the Doppler spread is a small part of the shift.
    "high-speed-rail": {
        "carrier_hz": 30e9,
        "cell_radius_m": 500.0,
        "channel": "TDL-D",
        "los_channel": "TDL-E",
        "targets": ("vehicle",),
        "ranges": {
            "snr_db": (5.0, 30.0),
            "delay_spread_s": (10e-9, 100e-9),
            "bandwidth_hz": (20e6, 200e6),
            "speed_mps": (55.0, 139.0),
            "doppler_ratio": (0.05, 0.35),
        },
    },
}
#: A slot of 14 symbols with the normal prefix, 144/2048, on an allocation of ten resource blocks.
_NR_GRID = {"samples": 128, "occupied": 120, "blocks": 14, "cp": 9}
# The urban cell and the default one, on NR's carriers and in their bandwidths (TS 38.101).
PRESETS["nr-fr1"] = PRESETS["urban"] | {"subcarrier_spacing_hz": 30e3, "grid": _NR_GRID}
PRESETS["nr-fr2"] = {
    "carrier_hz": 28e9,
    "subcarrier_spacing_hz": 120e3,
    "grid": _NR_GRID,
    "ranges": {"bandwidth_hz": (50e6, 400e6)},
}

#: Where the control environment differs from the default: a street cell with people, vehicles and
#: drones. docs/control.md gives the reasons.
CONTROL_CELL: dict[str, Any] = {
    "control": {},
    "targets": ("human", "vehicle", "small-uav"),
    "speed_by_target": True,
    "call_s": 20.0,
    "array_elements": 8,
    "detection": True,
    "cancel_clutter": True,
    "false_alarm_rate": 1e-5,
    "ranges": {"snr_db": (10.0, 30.0), "bandwidth_hz": (50e6, 100e6), "speed_mps": (3.0, 10.0)},
}
#: The same deployments under the control environment. Large cells ask for TS 22.137's 10 m and the
#: factory for its 1 m. A user's pace wanders in proportion to its speed, so the tracker's process
#: noise grows with that.
CONTROL_PRESETS: dict[str, dict[str, Any]] = {
    name: PRESETS[name] | {"control": {"required_error_m": error_m, "acceleration_mps2": push}}
    for name, error_m, push in (
        ("urban", 10.0, 10.0),
        ("highway", 10.0, 20.0),
        ("indoor-factory", 1.0, 3.0),
        ("high-speed-rail", 10.0, 55.0),
        ("nr-fr1", 10.0, 10.0),
        ("nr-fr2", 2.0, 6.0),
    )
}
