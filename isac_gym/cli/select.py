"""`isac-gym select`."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from isac_gym.cli.options import (
    ConfigFile,
    Constants,
    OptionalOut,
    Overwrite,
    Preset,
    Scheduler,
    Seed,
    Workers,
)
from isac_gym.config.serial import resolve_config
from isac_gym.scenario import FIELDS


def select(
    ctx: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A CSV, Excel or Parquet table of scenarios.")
    ] = None,
    rho_s: Annotated[float | None, typer.Option(help="Share of sensing users.")] = None,
    rho_c: Annotated[float | None, typer.Option(help="Share of communication users.")] = None,
    rho_sc: Annotated[float | None, typer.Option(help="Share of joint users.")] = None,
    snr_db: Annotated[float | None, typer.Option(help="Mean SNR.")] = None,
    delay_spread_s: Annotated[float | None, typer.Option(help="Mean RMS delay spread.")] = None,
    doppler_spread_hz: Annotated[
        float | None, typer.Option(help="Mean RMS Doppler spread.")
    ] = None,
    bandwidth_hz: Annotated[float | None, typer.Option(help="Granted bandwidth.")] = None,
    speed_mps: Annotated[float | None, typer.Option(help="Mean speed of the users.")] = None,
    constants: Constants = None,
    model: Annotated[
        Path | None, typer.Option(help="Ask this trained selector instead of the simulator.")
    ] = None,
    extrapolate: Annotated[
        bool,
        typer.Option("--extrapolate", help="Answer outside the model's trained range, and say so."),
    ] = False,
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    out: OptionalOut = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Recommend a waveform for one scenario, or for each row of a table.

    Give all eight scenario options, or a file with those columns. The table is printed as CSV, or
    written to --out (.csv, .xlsx or .parquet), with the waveform, Pareto set and objectives added.
    """
    scenario = {name: ctx.params[name] for name in FIELDS if ctx.params[name] is not None}
    if file is not None and scenario:
        raise ValueError(
            "give a file or one scenario's options, not both (a saved run may bring either); "
            "--set FIELD=VALUE supplies a column that the file lacks"
        )
    if file is None and constants:
        raise ValueError("--set supplies a column of a table, so give a file too")
    if file is None and len(scenario) < len(FIELDS):
        missing = ", ".join("--" + f.replace("_", "-") for f in FIELDS if f not in scenario)
        raise ValueError(f"give a file of scenarios, or these options: {missing}")
    settings = None if config is None and preset is None else resolve_config(config, preset)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # The same CSV in any locale.

    from isac_gym.experiments.advice.run import run_selection

    run_selection(
        file or scenario,
        settings,
        seed,
        constants=constants,
        model=model,
        extrapolate=extrapolate,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
    )
