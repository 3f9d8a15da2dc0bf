"""The weights and scale ends of eqs. 25 to 27, shared by all waveforms."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from isac_gym.checks import check_length, check_number, settle

#: The metrics behind each score, in the order of J.
SCORE_METRICS = (
    ("range_resolution_m", "velocity_resolution_mps", "sidelobe_db", "clutter_db"),
    ("served_ber", "spectral_efficiency", "throughput_bps"),
    ("papr_db", "latency_s", "energy_efficiency_bpj"),
)
#: These span decades, so they are scaled in their logarithm.
LOG_SCALED = (
    "range_resolution_m",
    "velocity_resolution_mps",
    "throughput_bps",
    "latency_s",
    "energy_efficiency_bpj",
)


class Term(NamedTuple):
    """A metric scores 0 at `worst` and 1 at `best`, and is clipped beyond them."""

    weight: float
    worst: float
    best: float


@dataclass(frozen=True)
class Calibration:
    """One `Term` for each scored metric. Weights are normalised within their score.

    The paper gives none of these values; docs/model.md gives the reason for each.
    """

    range_resolution_m: Term = Term(0.2, 50.0, 1.5)
    velocity_resolution_mps: Term = Term(0.2, 30.0, 1.0)
    sidelobe_db: Term = Term(0.3, -20.0, -60.0)
    clutter_db: Term = Term(0.3, 10.0, -30.0)
    served_ber: Term = Term(0.2, 0.5, 0.0)
    spectral_efficiency: Term = Term(0.5, 0.0, 4.0)
    throughput_bps: Term = Term(0.3, 1e6, 4e8)
    papr_db: Term = Term(1.0, 12.0, 0.0)
    latency_s: Term = Term(1.0, 1e-2, 1e-5)
    energy_efficiency_bpj: Term = Term(1.0, 1e5, 1e8)

    def __post_init__(self) -> None:
        for field in fields(self):
            name = field.name
            weight, *ends = check_length(f"{name} (weight, worst, best)", getattr(self, name), 3)
            lowest = 1e-15 if name in LOG_SCALED else -1e15
            worst, best = (check_number(f"a scale end of {name}", e, lowest, 1e15) for e in ends)
            if worst == best:
                raise ValueError(f"the worst and best ends of {name} must differ; got {worst:g}")
            weight = check_number(f"the weight of {name}", weight, 0, 1e6)
            settle(self, **{name: Term(weight, worst, best)})
        for names in SCORE_METRICS:
            if not any(getattr(self, name).weight for name in names):
                raise ValueError(f"at least one of {', '.join(names)} must have a positive weight")
