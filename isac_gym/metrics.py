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
#: Appended to those when `array_elements` is more than 1.
ARRAY_METRICS = ("angle_error_deg",)
#: Appended by `Config(coding="ldpc")`.
CODING_METRICS = ("bler",)
#: Appended by `Config(amplifier="rapp")`.
AMPLIFIER_METRICS = ("aclr_db", "evm", "back_off_db")
ALL_METRICS = METRICS + DETECTION_METRICS + ARRAY_METRICS + CODING_METRICS + AMPLIFIER_METRICS
#: The three entries of J (eq. 28).
OBJECTIVES = ("sensing", "communication", "joint")
