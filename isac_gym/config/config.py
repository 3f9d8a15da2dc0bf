"""The settings of one experiment."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from isac_gym.checks import check_choice, check_count, check_flag, check_number, settle
from isac_gym.config.calibration import Calibration
from isac_gym.config.control import Control
from isac_gym.config.grid import Grid
from isac_gym.config.numerology import band_size
from isac_gym.config.ranges import Ranges
from isac_gym.metrics import (
    AMPLIFIER_METRICS,
    ARRAY_METRICS,
    CODING_METRICS,
    DETECTION_METRICS,
    METRICS,
)

BUILT_IN_WAVEFORMS = ("ofdm", "ocdm", "otfs", "fmcw", "sc", "afdm")
#: "dft-s-ofdm" sends what "sc(rolloff=0)" does.
WAVEFORM_NAMES = (*BUILT_IN_WAVEFORMS, "dft-s-ofdm")
#: A stored config names a user's waveform with this prefix, since it cannot hold its code.
CUSTOM_PREFIX = "custom:"
CHANNELS = ("TDL-A", "TDL-B", "TDL-C", "TDL-D", "TDL-E", "EVA")
TARGETS = ("human", "vehicle", "agv", "small-uav", "large-uav")
#: People and guided vehicles go at 5 km/h where road traffic and drones go at 50.
_RELATIVE_SPEEDS = {"human": 0.1, "agv": 0.1}
MAX_USERS = 10_000
MAX_WAVEFORMS = 64

_COUNTS = {
    "num_users": (1, MAX_USERS),
    "episode_steps": (1, 10**7),
    "frames_per_step": (1, 1000),
    "mcs_table": (1, 2),
    "radar_pulses": (8, 1024),
    "array_elements": (1, 64),
}
_NUMBERS = {
    "cell_radius_m": (20, 3000, "m"),
    "carrier_hz": (4e8, 1e11, "Hz"),
    "interval_s": (1e-3, 10, "s"),
    "call_s": (1e-3, 1e6, "s"),
    "min_rate_bps_per_hz": (0, 6, "bit/s/Hz"),
    "false_alarm_rate": (1e-12, 0.5, ""),
    "sensing_share": (0, 1, ""),
    "clutter_per_km2": (0, 3000, ""),
    "epsilon": (0, 1, ""),
}
_CHOICES = {
    "channel": CHANNELS,
    "los_channel": CHANNELS,
    "coding": ("none", "ldpc"),
    "csi": ("pilots", "perfect"),
    "equalizer": ("one-tap", "lmmse", "ep"),
    "amplifier": ("ideal", "rapp"),
    "radar_receiver": ("matched", "periodic", "reciprocal"),
    "radar_window": ("hann", "none"),
}
SECTIONS = {"ranges": Ranges, "grid": Grid, "calibration": Calibration}


@dataclass(frozen=True, kw_only=True)
class Config:
    """Everything that an outcome depends on, besides the seed. docs/environments.md lists it all.

    `ranges`, `grid` and `calibration` also take a mapping of the fields to change.
    """

    #: The actions, in order: names, variants such as "ofdm(cp=32)", or waveform objects.
    waveforms: tuple[Any, ...] = BUILT_IN_WAVEFORMS[:5]

    num_users: int = 30
    cell_radius_m: float = 150.0
    carrier_hz: float = 28e9
    interval_s: float = 0.1
    episode_steps: int = 100
    #: Delay profiles of the users without and with a line of sight.
    channel: str = "TDL-C"
    los_channel: str = "TDL-D"
    #: Each user reflects as one of these.
    targets: tuple[str, ...] = ("vehicle",)
    #: The kinds of target have equal numbers and their own speeds. Otherwise all move as traffic.
    speed_by_target: bool = False
    #: The mean time for which a user keeps its class.
    call_s: float = 1.0
    #: Static scatterers: by default 16 in the default cell.
    clutter_per_km2: float = 226.0
    ranges: Ranges = field(default_factory=Ranges)

    grid: Grid = field(default_factory=Grid)
    #: By default the spacing follows the bandwidth. Given one, the bandwidth sets the number of
    #: subcarriers, and `grid` is one link's allocation.
    subcarrier_spacing_hz: float | None = None
    frames_per_step: int = 1
    #: "rapp" saturates, and is backed off until it meets NR's limits on ACLR and EVM.
    amplifier: str = "ideal"
    csi: str = "pilots"
    equalizer: str = "one-tap"
    #: With "ldpc", rates are the goodput of NR's code, at an MCS of this table of TS 38.214.
    coding: str = "none"
    mcs_table: int = 1
    min_rate_bps_per_hz: float = 0.15
    #: The radar takes whole frames until it has at least this many pulses.
    radar_pulses: int = 32
    radar_receiver: str = "matched"
    radar_window: str = "hann"
    cancel_clutter: bool = False
    #: With more than one, the radar sees bearings, and the waveform goes out in two beams:
    #: `sensing_share` of the power floods the cell, and the rest serves the user.
    array_elements: int = 1
    sensing_share: float = 0.5
    #: Run CFAR detection, designed for `false_alarm_rate`, and report its metrics.
    detection: bool = False
    false_alarm_rate: float = 1e-3

    calibration: Calibration = field(default_factory=Calibration)
    epsilon: float = 0.01
    #: Replaces `calibration`: maps {metric: array} to the three scores, each in [0, 1].
    objective: Callable[[dict[str, Any]], Any] | None = None

    #: The control environment's own settings, or a mapping of those to change.
    control: Control | None = None

    def __new__(cls, **given: Any) -> "Config":
        config = super().__new__(cls)
        # `dataclasses.replace` passes every field, which says nothing of what a person chose.
        settle(config, _stated=_names(given) if len(given) < len(fields(cls)) else frozenset())
        return config

    def __post_init__(self) -> None:
        for check, rules in ((check_count, _COUNTS), (check_number, _NUMBERS)):
            settle(self, **{k: check(k, getattr(self, k), *rule) for k, rule in rules.items()})
        settle(self, **{k: check_choice(k, getattr(self, k), c) for k, c in _CHOICES.items()})
        settle(self, **{k: _section(k, getattr(self, k), c()) for k, c in SECTIONS.items()})
        if self.control is not None:
            settle(self, control=_section("control", self.control, Control()))
        for name in ("speed_by_target", "cancel_clutter", "detection"):
            check_flag(name, getattr(self, name))
        if self.objective is not None and not callable(self.objective):
            raise ValueError(f"objective must be a function or None; got {self.objective!r}")
        if (spacing_hz := self.subcarrier_spacing_hz) is not None:
            spacing_hz = check_number("subcarrier_spacing_hz", spacing_hz, 1e3, 1e7, "Hz")
            settle(self, subcarrier_spacing_hz=spacing_hz)
            self.check_bandwidths(self.ranges.bandwidth_hz)
        targets = _listed("targets", self.targets, len(TARGETS))
        waveforms = _listed("waveforms", self.waveforms, MAX_WAVEFORMS)
        settle(
            self,
            targets=tuple(check_choice("targets", target, TARGETS) for target in targets),
            waveforms=tuple(_waveform(waveform) for waveform in waveforms),
        )
        if len(set(self.waveform_names)) < len(self.waveforms):
            raise ValueError(f"waveforms must have distinct names; got {self.waveform_names}")

    @property
    def waveform_names(self) -> tuple[str, ...]:
        """The label of each action."""
        return tuple(
            w.removeprefix(CUSTOM_PREFIX) if isinstance(w, str) else w.name for w in self.waveforms
        )

    @property
    def metric_names(self) -> tuple[str, ...]:
        detection = DETECTION_METRICS + ARRAY_METRICS * (self.array_elements > 1)
        coding = CODING_METRICS * (self.coding != "none")
        amplifier = AMPLIFIER_METRICS * (self.amplifier != "ideal")
        return METRICS + detection * self.detection + coding + amplifier

    @property
    def relative_speeds(self) -> tuple[float, ...]:
        """Of each kind of target, with a mean of 1."""
        known = _RELATIVE_SPEEDS if self.speed_by_target else {}
        speeds = [known.get(target, 1.0) for target in self.targets]
        return tuple(speed * len(speeds) / sum(speeds) for speed in speeds)

    @property
    def holds_code(self) -> bool:
        """Whether it has a user's waveform or objective, of which a file can hold only the name."""
        return self.objective is not None or not all(isinstance(w, str) for w in self.waveforms)

    def check_bandwidths(self, bandwidths_hz: Iterable[float]) -> None:
        """Refuse any that a fixed subcarrier spacing does not suit."""
        if self.subcarrier_spacing_hz is not None:
            for bandwidth_hz in bandwidths_hz:
                band_size(self.grid, self.subcarrier_spacing_hz, bandwidth_hz)

    def replace(self, **changes: Any) -> "Config":
        """A copy with these fields changed. An unknown name is refused with the nearest one."""
        changes = known_keys("a setting", changes, self)
        stated = self.stated | _names(changes)
        for name in SECTIONS.keys() & changes.keys():
            changes[name] = _section(name, changes[name], getattr(self, name))
        if self.control is not None and changes.get("control") is not None:
            changes["control"] = _section("control", changes["control"], self.control)
        settle(copy := replace(self, **changes), _stated=stated)
        return copy

    @property
    def stated(self) -> frozenset[str]:
        """The settings given by name, such as "ranges.snr_db", even if at their defaults."""
        return vars(self)["_stated"]


def _names(settings: Mapping[str, Any]) -> frozenset[str]:
    nested = (name for name in SECTIONS if isinstance(settings.get(name), Mapping))
    keys = (f"{name}.{str(key).strip().lower()}" for name in nested for key in settings[name])
    return frozenset((settings.keys() - {*SECTIONS, "control"}).union(keys))


def known_keys(what: str, changes: Mapping[str, Any], kind: Any, *more: str) -> dict[str, Any]:
    """`changes`, each key spelt as the field of the dataclass `kind`, or of `more`, that it is."""
    names = [*more, *(each.name for each in fields(kind))]
    known = {check_choice(what, key, names): value for key, value in changes.items()}
    if len(known) < len(changes):
        raise ValueError(f"{what} is given twice among {', '.join(changes)}")
    return known


def _section(name: str, value: Any, base: Any) -> Any:
    if isinstance(value, Mapping):
        return replace(base, **known_keys(f"a key of {name}", value, base))
    if not isinstance(value, type(base)):
        raise ValueError(f"{name} must be a {type(base).__name__} or a mapping; got {value!r}")
    return value


def _listed(name: str, value: Any, most: int) -> tuple[Any, ...]:
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    check_count(f"the number of {name}", len(items), 1, most)
    return items


def _waveform(waveform: Any) -> Any:
    if isinstance(waveform, str):
        if waveform.startswith(CUSTOM_PREFIX):
            return waveform
        kind, bracket, options = "".join(waveform.lower().split()).partition("(")
        if ":" in kind or kind.endswith(".py"):
            raise ValueError(
                f"waveforms cannot name code such as {waveform!r}: pass your own waveform as an "
                "object from Python, as docs/extending.md shows for compare and datasets"
            )
        return check_choice("waveforms", kind, WAVEFORM_NAMES) + bracket + options
    named = isinstance(getattr(waveform, "name", None), str)
    if isinstance(waveform, type) or not named or not hasattr(waveform, "frame"):
        raise ValueError(
            "waveforms must be names, or instances with a `name` and a `frame(grid)` method; "
            f"got {waveform!r}"
        )
    # A built-in variant is fully described by its name, which can be stored and compared.
    built_in = type(waveform).__module__.startswith("isac_gym.")
    return waveform.name if built_in else waveform
