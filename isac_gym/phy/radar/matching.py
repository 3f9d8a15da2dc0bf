"""Detections against the truth: which targets were found, how well, and what was false."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import kernel, stage
from isac_gym.numerics.lanes import WIDTH
from isac_gym.numerics.scalars import squared, wrapped
from isac_gym.phy.radar.design import Radar
from isac_gym.phy.radar.detection import bin_sizes
from isac_gym.phy.radar.scan import Scan, position
from isac_gym.scene import CLUTTER, TARGET, Record, Records

#: A target must make this share of a detection's power, or it would be found by coincidence.
_LEAST_SHARE = 0.1


@kernel
def match_detections(
    radar: Radar, seen: Scan, detections: Records, measured: Records, sightings: Records
) -> None:
    """Fill the detection fields of the DWELL `measured[0]`, and of each target's SIGHTING.

    Each detection, strongest first, takes the nearest free reflector in whose main lobe it lies, so
    a target that merges with another, or with clutter, is missed. Any other detection is a false
    alarm. With no target found, the errors are the lobe's half-widths, the most they can be.
    """
    taken, (bin_m, bin_mps) = np.zeros(len(seen.reflectors), np.bool_), bin_sizes(radar, seen)
    found = targets = 0
    ranges = speeds = angles = 0.0
    for detection in detections:
        index = _nearest(radar, seen, detection, taken)
        if index >= 0 and seen.reflectors[index]["kind"] == TARGET:
            rows, columns, angle_rad = _error(radar, seen, detection, seen.reflectors[index])
            own = sightings[index]
            own["detected"], own["angle_error_deg"] = 1, math.degrees(angle_rad)
            own["range_error_m"], own["velocity_error_mps"] = rows * bin_m, columns * bin_mps
            found += 1
            ranges, speeds, angles = ranges + rows**2, speeds + columns**2, angles + angle_rad**2
    for reflector in seen.reflectors:
        targets += reflector["kind"] == TARGET
    out, cells = measured[0], radar.array.beams * seen.point_map.size // 2
    out["detection_probability"] = found / max(targets, 1)
    out["false_alarm_rate"] = (len(detections) - found) / cells
    out["range_error_m"] = bin_m * (math.sqrt(ranges / found) if found else radar.range_lobe_bins)
    out["velocity_error_mps"] = bin_mps * (
        math.sqrt(speeds / found) if found else radar.doppler_lobe_bins
    )
    out["angle_error_deg"] = math.degrees(
        math.sqrt(angles / found) if found else radar.array.lobe_rad
    )


@stage
def _error(
    radar: Radar, seen: Scan, detection: Record, reflector: Record
) -> tuple[float, float, float]:
    """In rows, columns and radians. One element sees no bearing, so it has no error in that."""
    row, column = position(seen, reflector)
    angle_rad = wrapped(detection["bearing_rad"] - reflector["bearing_rad"], 2 * math.pi)
    across = wrapped(detection["column"] - column, len(seen.point_map) * WIDTH)
    return detection["row"] - row, across, angle_rad * (radar.array.elements > 1)


@stage
def _could_cause(seen: Scan, index: int, detection: Record) -> bool:
    highest = 0.0
    for value in seen.own[index].flat:
        highest = max(highest, squared(value) * seen.phases.shape[1])
    return seen.reflectors[index]["kind"] == CLUTTER or highest > _LEAST_SHARE * detection["power"]


@stage
def _nearest(radar: Radar, seen: Scan, detection: Record, taken: NDArray[np.bool_]) -> int:
    """Take the reflector that the detection stands for, and return its index, or -1."""
    best, least = -1, math.inf
    for index in range(len(taken)):
        reflector = seen.reflectors[index]
        visible = reflector["kind"] == TARGET or (
            reflector["kind"] == CLUTTER and not radar.cancels_clutter
        )
        near = (
            abs(reflector["delay_s"] * seen.bandwidth_hz - detection["row"]) < radar.range_lobe_bins
        )
        if visible and near and not taken[index] and _could_cause(seen, index, detection):
            rows, columns, angle_rad = _error(radar, seen, detection, reflector)
            x, y = rows / radar.range_lobe_bins, columns / radar.doppler_lobe_bins
            z = angle_rad / radar.array.lobe_rad
            if max(abs(y), abs(z)) < 1 and x * x + y * y + z * z < least:
                best, least = index, x * x + y * y + z * z
    if best >= 0:
        taken[best] = True
    return best
