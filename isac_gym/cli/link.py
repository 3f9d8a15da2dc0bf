"""`isac-gym link`."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from isac_gym.checks import check_count
from isac_gym.cli.options import ConfigFile, Out, Overwrite, Preset, Seed, Workers, config_over
from isac_gym.config.serial import config_from_dict

_SHOWN = [
    "waveform",
    "scheme",
    "snr_db",
    "speed_mps",
    "bler",
    "ber",
    "goodput_bps_per_hz",
    "frames",
]


def _values(description: str) -> Any:
    return typer.Option(metavar="VALUES", help=f"{description}: 5, or 0,5,10, or FIRST:LAST:STEP.")


def link(
    waveforms: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Default: the config's, or ofdm ocdm otfs sc."),
    ] = None,
    mcs: Annotated[
        str,
        typer.Option(metavar="VALUES", help="A curve for each MCS, or auto for link adaptation."),
    ] = "9",
    uncoded: Annotated[
        bool, typer.Option("--uncoded", help="Also draw each MCS's modulation with no code.")
    ] = False,
    snr_db: Annotated[str, _values("Es/N0")] = "0:20:2",
    speed_kmh: Annotated[str | None, _values("Speed")] = None,
    channel: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="AWGN, Rayleigh or a profile. Default: the config's."),
    ] = None,
    paths: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of your own paths, in place of --channel."),
    ] = None,
    delay_spread_s: Annotated[
        float | None, typer.Option(help="Of a TDL profile. Default: 100e-9.")
    ] = None,
    bandwidth_hz: Annotated[
        float | None, typer.Option(help="Default: 3.84e6, or at a fixed spacing the grid's own.")
    ] = None,
    frames: Annotated[int, typer.Option(metavar="N", help="The most for one point.")] = 2000,
    errors: Annotated[
        int, typer.Option(metavar="N", help="Stop a point once so many are lost.")
    ] = 200,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting of the config, as in equalizer=lmmse."
        ),
    ] = None,
    out: Out = Path("results/link"),
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Measure BLER, BER and goodput against SNR or speed, and write them as CSV and PDF."""
    from isac_gym.bench.error_rates import LINK_DEFAULTS
    from isac_gym.bench.fading import Channel
    from isac_gym.bench.link import fit_band
    from isac_gym.experiments.link_curves import FIGURE, TABLE, LinkCurves
    from isac_gym.jobs.provenance import run_record
    from isac_gym.tables.paths import read_paths
    from isac_gym.viz.link_curves import KMH_PER_MPS

    base = config_over(config_from_dict({"waveforms": LINK_DEFAULTS.waveforms}), config, preset)
    changes = _settings(settings or []) | ({"waveforms": waveforms} if waveforms else {})
    resolved, band_hz = fit_band(base, None, bandwidth_hz, **changes)
    band_hz = Channel.bandwidth_hz if band_hz is None else band_hz
    if paths and (channel or delay_spread_s is not None):
        raise ValueError("--paths replaces --channel and --delay-spread-s; give one or the other")
    schemes: list[int | None] = [None]
    if mcs.strip().lower() != "auto":
        schemes = [int(i) if i.is_integer() else i for i in _numbers("--mcs", mcs).tolist()]
    curves = LinkCurves(
        resolved,
        schemes,
        _numbers("--snr-db", snr_db).tolist(),
        read_paths(paths, band_hz) if paths else channel,
        uncoded=uncoded,
        speed_mps=None
        if speed_kmh is None
        else (_numbers("--speed-kmh", speed_kmh) / KMH_PER_MPS).tolist(),
        delay_spread_s=delay_spread_s,
        bandwidth_hz=None if paths else band_hz,
        frames=frames,
        errors=errors,
        seed=seed,
    )
    medium = {
        "channel": channel,
        "paths": paths,
        "delay_spread_s": delay_spread_s,
        "bandwidth_hz": bandwidth_hz,
    }
    sweep = {"mcs": mcs, "uncoded": uncoded, "snr_db": snr_db, "speed_kmh": speed_kmh}
    record = run_record("link", resolved, seed, **sweep, **medium, frames=frames, errors=errors)
    shown = curves.write(out, record, overwrite, workers)[_SHOWN].dropna(axis=1)
    typer.echo(shown.to_string(index=False, float_format="{:.3g}".format))
    typer.echo(f"\nwrote {out / TABLE} and {out / FIGURE}")


def _numbers(option: str, text: str) -> np.ndarray:
    """A range includes its last value."""
    from isac_gym.bench.error_rates import MAX_POINTS

    try:
        if ":" not in text:
            return np.array([float(each) for each in text.split(",")])
        first, last, step = map(float, text.split(":"))
        count = int(np.floor((last - first) / step + 1e-9)) + 1
    except (ValueError, ArithmeticError):
        raise ValueError(
            f"{option} takes numbers, as in 5, or 0,5,10, or FIRST:LAST:STEP; got {text!r}"
        ) from None
    check_count(f"the number of values in {option} {text}", count, 1, MAX_POINTS)
    return np.round(first + step * np.arange(count), 9)


def _settings(typed: list[str]) -> dict[str, Any]:
    """Each is KEY=VALUE as in a config file, where a word needs no quotation marks."""
    lines = []
    for line in typed:
        key, _, value = line.partition("=")
        is_word = re.fullmatch(r"(?!true$|false$)[A-Za-z][\w-]*", value.strip())
        lines.append(f"{key}='{value.strip()}'" if is_word else line)
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(
            f"--set takes KEY=VALUE, as in equalizer=lmmse or grid.cp=32; "
            f"got {' '.join(typed)!r}: {error}"
        ) from None
