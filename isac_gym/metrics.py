"""The names of what a simulation measures, in the order of its arrays."""

METRICS = (
    "ber",
    "spectral_efficiency",
    "throughput_bps",
    "range_resolution_m",
    "velocity_resolution_mps",
    "sidelobe_db",
    "clutter_db",
    "papr_db",
    "latency_s",
    "energy_efficiency_bpj",
    "outage",
    "served_ber",
)
#: Appended by `Config(detection=True)`.
DETECTION_METRICS = (
    "detection_probability",
    "false_alarm_rate",
    "range_error_m",
    "velocity_error_mps",
)
#: The three entries of J (eq. 28).
OBJECTIVES = ("sensing", "communication", "joint")
