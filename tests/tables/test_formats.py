"""Workbooks, compressed and Windows text, units in headers, and logs that lack columns."""

import datetime
import gzip
import re
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import openpyxl
import pandas as pd
import pytest

import isac_gym
from isac_gym.scenario import FIELDS
from isac_gym.tables import limits
from isac_gym.tables.scenarios import read_scenarios, read_table

ROWS = [[0.2, 0.5, 0.3, 18, 8e-8, 900, 40e6, 15], [0.1, 0.8, 0.1, -2.5, 3.33e-8, 1.125, 5e6, 33.5]]
FRAME = pd.DataFrame(ROWS, columns=FIELDS).assign(site=["Zürich", "5 € Straße"])
CONSTANTS = {field: ROWS[0][at] for at, field in enumerate(FIELDS) if at not in (3, 7)}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save("cells.xlsx")
    return "cells.xlsx"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"cells.csv.{suffix}", {}) for suffix in ("gz", "bz2", "xz", "zip")),
        ("cells.txt", {"encoding": "utf-16", "sep": "\t", "lineterminator": "\r\n"}),
        ("cells.csv", {"encoding": "cp1252"}),
        ("cells.csv.gz", {"encoding": "cp1252", "sep": ";", "decimal": ","}),
        ("cells.xlsx", None),
    ],
)
def test_each_file_gives_the_clean_result(name, options):
    FRAME.to_excel(name) if options is None else FRAME.to_csv(name, index=False, **options)
    table = read_table(name)
    assert table.scenarios.tolist() == ROWS
    assert table.cells["site"].tolist() == FRAME["site"].tolist()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.mat", "MATLAB"),
        ("a.npy", "NumPy"),
        ("a.xls", "save it as .xlsx"),
        ("a.xlsx", "not an .xlsx workbook"),
        ("a.bin", "binary"),
        *((f"a.csv.{suffix}", f"not a .{suffix} file") for suffix in ("gz", "bz2", "xz", "zip")),
    ],
)
def test_other_files_are_refused_with_the_cause(name, cause):
    with Path(name).open("wb") as file:
        np.save(file, ROWS)
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read_scenarios(name)


def test_a_truncated_archive_is_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(FRAME.to_csv().encode())[:-12])
    with pytest.raises(ValueError, match="damaged"):
        read_scenarios("a.csv.gz")


@pytest.mark.parametrize(
    ("name", "limit", "size"),
    [
        ("a.csv.gz", "MAX_ROWS", 100),
        ("a.csv.gz", "MAX_BYTES", 20_000),
        ("a.xlsx", "MAX_BYTES", 50_000),
        ("a.xlsx", "MAX_CELLS", 100),
    ],
)
def test_limits_count_what_a_file_unpacks_to(name, limit, size, monkeypatch, tmp_path):
    long = pd.concat([FRAME] * 300)
    long.to_excel(name) if name.endswith("xlsx") else long.to_csv(name)
    assert limit != "MAX_BYTES" or (tmp_path / name).stat().st_size < size
    monkeypatch.setattr(limits, limit, size)
    with pytest.raises(ValueError, match=f"may have {size:,} "):
        read_scenarios(name)


def test_a_workbooks_table_is_found_among_titles_notes_and_hidden_sheets():
    rows = [["Drive test"], [], *([None, *row] for row in (FIELDS, ROWS[0], [], ROWS[1]))]
    name = workbook(["old"], notes=[["snr_db", "Mean SNR"]], old=[FIELDS, ROWS[0]], data=rows)
    table = read_table(name)
    assert table.scenarios.tolist() == ROWS
    assert (list(table.cells.columns), list(table.cells.index)) == (list(FIELDS), [4, 6])


def test_two_sheets_of_scenarios_are_ambiguous():
    with pytest.raises(ValueError, match="'may', 'june' all hold scenarios"):
        read_scenarios(workbook(may=[FIELDS, ROWS[0]], june=[FIELDS[:-1], ROWS[1]]))


def test_a_sheet_that_understates_its_size_loses_no_row():
    with zipfile.ZipFile(workbook(a=[FIELDS, *ROWS])) as old, zipfile.ZipFile("b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(b'ref="A1:H3"', b'ref="A1:H2"', old.read(name)))
    assert read_scenarios("b.xlsx").tolist() == ROWS


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1.500", "could mean"),
        (None, "it is empty"),
        ("=1+1", "it is empty"),
        ("#N/A", "not a number"),
        (True, "not a number"),
        (datetime.date(2026, 5, 1), "not a number"),
    ],
)
def test_a_workbooks_faulty_cell_is_named(cell, cause):
    name = workbook(a=[FIELDS, ROWS[0], [*ROWS[1][:5], cell, *ROWS[1][6:]]])
    with pytest.raises(ValueError, match=f"row 3, column doppler_spread_hz: .*{cause}"):
        read_scenarios(name)


def test_stored_numbers_say_nothing_of_how_text_was_typed():
    frame = FRAME.assign(snr_db=["18,0", "-2,5"], doppler_spread_hz=["900", "1.500"])
    with pytest.raises(ValueError, match=r"'1\.500' could mean"):
        read_scenarios(frame)
    assert read_scenarios(FRAME.assign(bandwidth_hz=["40.000.000", 5e6])).tolist() == ROWS


@pytest.mark.parametrize(
    ("field", "header", "values"),
    [
        ("speed_mps", "Speed (km/h)", [54, 120.6]),
        ("speed_mps", "speedKmh", [54, 120.6]),
        ("speed_mps", "Speed (m/s)", [15, 33.5]),
        ("speed_mps", "speed_mps [m/s]", [15, 33.5]),
        ("delay_spread_s", "Delay spread (ns)", [80, 33.3]),
        ("delay_spread_s", "Delay spread in \u00b5s", [0.08, 0.0333]),
        ("doppler_spread_hz", "Doppler spread / kHz", [0.9, 0.001125]),
        ("bandwidth_hz", "Bandwidth (MHz)", [40, 5]),
        ("rho_s", "rho_s (%)", [20, "10%"]),
    ],
)
def test_a_stated_unit_is_converted(field, header, values):
    frame = FRAME.assign(**{field: values}).rename(columns={field: header})
    frame.to_csv("cells.csv")
    for source in (frame, "cells.csv"):
        table = read_table(source)
        assert table.scenarios.tolist() == ROWS
        assert table.cells[field].astype(float).tolist() == FRAME[field].tolist()


def test_a_fields_own_name_wins_over_another_unit():
    table = read_table(FRAME.assign(speed_kmh=1))
    assert (table.scenarios.tolist(), table.cells["speed_kmh"].tolist()) == (ROWS, [1, 1])


def test_constants_supply_the_columns_that_a_log_lacks(tmp_path):
    (tmp_path / "log.csv").write_text("time;SNR (dB);Speed (km/h)\n9:00;18;54\n")
    with pytest.raises(ValueError, match=r"rho_s is missing.*bandwidth_hz is missing.*--set"):
        read_scenarios("log.csv")
    trace = isac_gym.read_scenarios("log.csv", CONSTANTS)
    assert gym.make("ISACWaveform-v0", trace=trace).unwrapped.trace.tolist() == ROWS[:1]


@pytest.mark.parametrize(
    ("constants", "cause"),
    [
        ({"snr_db": 3}, "the table has the column 'snr_db'"),
        ({"bandwith_hz": 3}, "cannot set 'bandwith_hz'"),
        ({"bandwidth_hz": 20}, "bandwidth_hz must be"),
        ({"bandwidth_hz": "wide"}, "bandwidth_hz must be"),
    ],
)
def test_a_wrong_constant_is_refused(constants, cause):
    with pytest.raises(ValueError, match=cause):
        read_scenarios(FRAME.drop(columns="bandwidth_hz"), constants)
