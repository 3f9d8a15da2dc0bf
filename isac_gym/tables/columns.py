"""Which header means which field of a scenario, and in what unit."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from isac_gym.scenario import FIELDS

MAX_TITLE_ROWS = 100
PERCENT = 0.01

_SHARE = {"": 1.0, "percent": PERCENT, "pct": PERCENT}
_HERTZ = {"hz": 1.0, "khz": 1e3}
#: For each field, its name without a unit, and the size of each unit that may follow that name.
_UNITS: dict[str, tuple[str, dict[str, float]]] = {
    "rho_s": ("rhos", _SHARE),
    "rho_c": ("rhoc", _SHARE),
    "rho_sc": ("rhosc", _SHARE),
    "snr_db": ("snr", {"db": 1.0}),
    "delay_spread_s": ("delayspread", {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}),
    "doppler_spread_hz": ("dopplerspread", _HERTZ),
    "bandwidth_hz": ("bandwidth", _HERTZ | {"mhz": 1e6, "ghz": 1e9}),
    "speed_mps": (
        "speed",
        dict.fromkeys(("mps", "m/s", "ms"), 1.0)
        | dict.fromkeys(("kmh", "km/h", "kph", "kmph"), 1 / 3.6)
        | {"mph": 0.44704},
    ),
}


class Column(NamedTuple):
    field: str
    #: The size of the column's unit in the field's.
    scale: float


def _key(header: object) -> str:
    """A header without case, padding and punctuation: " Speed (km/h)" is `speedkm/h`."""
    text = unicodedata.normalize("NFKC", str(header)).lower()
    return re.sub(r"[^\w/]|_", "", text.replace("\u03bc", "u").replace("%", "percent"))


_COLUMNS = {
    name + link + unit: Column(field, scale)
    for field, (name, units) in _UNITS.items()
    for unit, scale in units.items()
    for link in ("", "in", "/")
}
# A field's own name may repeat its unit, as in "speed_mps (m/s)", but not contradict it.
_COLUMNS |= {
    _key(field) + unit: Column(field, scale)
    for field, (_, units) in _UNITS.items()
    for unit, scale in units.items()
    if scale == 1
}
_QUANTITIES = {name: field for field, (name, _) in _UNITS.items()} | {
    key: column.field for key, column in _COLUMNS.items()
}


def fields_named(row: Iterable[object], fields: tuple[str, ...]) -> int:
    """How many fields a row names, with or without their units. The header names the most."""
    spellings = _QUANTITIES if fields == FIELDS else {_key(field): field for field in fields}
    return len({spellings.get(_key(cell)) for cell in row} - {None})


def no_header(fields: tuple[str, ...]) -> ValueError:
    return ValueError(
        f"no header: none of the first {MAX_TITLE_ROWS} rows names any of the columns "
        f"{', '.join(fields)}"
    )


def parse_constants(typed: Iterable[str] | None) -> dict[str, float]:
    """The values of `--set FIELD=VALUE`."""
    constants = {}
    for setting in typed or ():
        name, _, value = setting.partition("=")
        if name in constants:
            raise ValueError(f"--set gives {name} twice")
        try:
            constants[name] = float(value)
        except ValueError:
            raise ValueError(
                f"--set takes FIELD=NUMBER, as in bandwidth_hz=20e6; got {setting!r}"
            ) from None
    return constants


def find_columns(
    headers: list[str], constants: Mapping[str, float]
) -> dict[str, tuple[int, float]]:
    """Each field's position among `headers` and then `constants`, and the size of its unit."""
    for name in constants:
        if _key(name) not in _COLUMNS:
            raise ValueError(f"cannot set {name!r}; the fields are {', '.join(FIELDS)}")
    keys = [_key(name) for name in (*headers, *constants)]
    others = {key: name for key, name in zip(keys, headers, strict=False) if key not in _COLUMNS}
    found, faults, missing = {}, [], []
    for field in FIELDS:
        places = [at for at, key in enumerate(keys) if _COLUMNS.get(key, ("",))[0] == field]
        if places and places[0] < len(headers) <= places[-1]:
            raise ValueError(f"cannot set {field}: the table has the column {headers[places[0]]!r}")
        # Beside a column of the field's own name, one in another unit is just the user's.
        places = [at for at in places if keys[at] == _key(field)] or places
        if len(places) > 1:
            faults.append(f"column {field} appears {len(places)} times")
        elif places:
            found[field] = places[0], _COLUMNS[keys[places[0]]].scale
        else:
            nearest = get_close_matches(_key(field), others, n=1, cutoff=0.7)
            hint = f" (rename {others[nearest[0]]!r}, and check its unit?)" if nearest else ""
            missing.append(f"column {field} is missing{hint}")
    if missing:
        missing.append(
            "give a missing column one value for all rows with --set FIELD=VALUE, "
            "or with isac_gym.read_scenarios(table, {FIELD: VALUE})"
        )
    if faults or missing:
        raise ValueError(f"in the header, {'; '.join(faults + missing)}")
    return found
