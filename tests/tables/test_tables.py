import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isac_gym.scenario import FIELDS
from isac_gym.tables import limits
from isac_gym.tables.numerals import UnreadableNumber, plain_numerals
from isac_gym.tables.scenarios import read_scenarios, read_table

HEADER = ",".join(FIELDS)
FIRST = "0.2,0.5,0.3,18,8e-08,900,40000000,15"
SECOND = "0.33,0.33,0.33,-2.5,1.5e-07,1500,20000000,33.125"
CLEAN = f"{HEADER}\n{FIRST}\n{SECOND}\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.read_csv(io.StringIO(CLEAN))
THIRD = 0.33 / (0.33 + 0.33 + 0.33)
EXPECTED = [
    [0.2, 0.5, 0.3, 18, 8e-8, 900, 40e6, 15],
    [THIRD, THIRD, THIRD, -2.5, 1.5e-7, 1500, 20e6, 33.125],
]

FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("0000000", "0.000.000").replace("1500", "1.500"),
    "thousands spaces": EUROPEAN.replace("0000000", "0\u00a0000\u00a0000"),
    "thousands commas": CLEAN.replace("40000000", '"40,000,000"').replace("1500", '"1,500"'),
    "quoted decimal commas": CLEAN.replace("-2.5", '"-2,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padded upper-case header": CLEAN.replace(HEADER, HEADER.upper().replace(",", " , ")),
    "header in words": CLEAN.replace("snr_db", "SNR (dB)").replace("speed_mps", "Speed [mps]"),
    "numpy's header": "# " + CLEAN,
    "blank rows": f"\n{HEADER}\n\n{FIRST}\n  \n,,,,,,,\n{SECOND}\n\n",
    "title": f'Drive test, "snr_db from 3 May\nsep=,\n\n{CLEAN}',
    "pandas index": FRAME.to_csv(),
    "columns reversed": FRAME.iloc[:, ::-1].to_csv(index=False),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": f"{HEADER}\n{FIRST},\n{SECOND},\n",
    "files joined": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
    "percentages and signs": CLEAN.replace("0.2,", "20 %,").replace("-2.5", "\u22122.5"),
}

FAULTS = {
    "": "no header",
    HEADER: "no scenarios",
    CLEAN.replace("bandwidth_hz", "Bandwidth (PRB)"): r"bandwidth_hz is missing.*'Bandwidth \(PRB",
    CLEAN.replace("speed_mps", "Speed"): "speed_mps is missing .rename 'Speed', and check its unit",
    CLEAN.replace("speed_mps", "speed_mps (km/h)"): "speed_mps is missing",
    f'{HEADER}\n"0,1","0,8","0,1","18,5","8,00E-08",1.500,"5,00E+06",30': "'1.500' could mean",
    f"{HEADER}\n0,1;0,8;0,1;18,5;8.0e-08;1.500;5e6;30".replace(
        HEADER, ";".join(FIELDS)
    ): "'1.500' could mean",
    FRAME.assign(SNR_DB=1).to_csv(): "snr_db appears 2 times",
    CLEAN.replace("1500", "n/a"): "row 3, column doppler_spread_hz: 'n/a' is not a number",
    CLEAN.replace(",18,", ",NaN,"): "row 2, column snr_db: 'NaN'",
    CLEAN.replace(",18,", ",18%,"): "row 2, column snr_db: '18%'",
    "Title\n\n" + CLEAN.replace(",18,", ",,"): "row 4, column snr_db: it is empty",
    CLEAN.replace("8e-08", "80"): "row 2: delay_spread_s must be .* 5e-06 s; got 80",
    CLEAN.replace("0.2,", "0.4,"): r"row 2: rho_s \+ rho_c \+ rho_sc",
    EUROPEAN.replace("1500", "1.500"): "row 3, column doppler_spread_hz: '1.500' could mean",
    CLEAN.replace("1500", '"1,500"'): "row 3, column doppler_spread_hz: '1,500' could mean",
    CLEAN.replace("33.125", "33,125"): "row 3 has 9 cells, not 8: a decimal comma",
    CLEAN.replace(",15\n", ",15,5\n"): "row 2 has 9 cells, not 8",
    f"{HEADER},note\n{FIRST},\n{FIRST},5,\n": "row 3 has 10 cells, not 9",
    CLEAN[:-12]: "row 3 has 7 cells, not 8.*'speed_mps'",
    f'{HEADER},note\n{FIRST},"open\n{SECOND},shut\n': "row 2: .*quotation marks",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "cells.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(saved, form):
    assert read_scenarios(saved(FORMS[form])).tolist() == EXPECTED


@pytest.mark.parametrize(("text", "message"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_fault_is_named_with_its_place(saved, text, message):
    with pytest.raises(ValueError, match=f"cells.csv: .*{message}"):
        read_scenarios(saved(text))


def test_other_columns_stay_as_typed(saved):
    text = f'id,{HEADER},note,note\n007,{FIRST},NA," a,\nb"\n1.10,{SECOND},,TRUE\n'
    cells = read_table(saved(text)).cells.drop(columns=list(FIELDS))
    assert list(cells.columns) == ["id", "note", "note"]
    assert cells.to_numpy().tolist() == [["007", "NA", " a,\nb"], ["1.10", "", "TRUE"]]


def test_parquet_of_any_numeric_type(tmp_path):
    frame = FRAME.astype({"speed_mps": "float32", "snr_db": str}).rename(columns=str.upper)
    frame.assign(tags=[[1], []]).set_axis(["a", "b"]).to_parquet(path := tmp_path / "a.PARQUET")
    assert read_scenarios(path).tolist() == EXPECTED


def test_parquet_faults(tmp_path):
    FRAME.assign(snr_db=[3, None]).to_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="row 2, column snr_db: it is empty"):
        read_scenarios(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="truncated"):
        read_scenarios(path)


def test_too_many_rows_are_refused(saved, tmp_path, monkeypatch):
    FRAME.to_parquet(parquet := tmp_path / "a.parquet")
    for path in (saved(CLEAN), parquet):
        monkeypatch.setattr(limits, "MAX_ROWS", 2)
        assert len(read_scenarios(path)) == 2
        monkeypatch.setattr(limits, "MAX_ROWS", 1)
        with pytest.raises(ValueError, match="may have 1 rows, and this has more"):
            read_scenarios(path)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.integers(-(10**9), 10**9) | st.integers(-9999, 9999), min_size=1, max_size=4),
    st.integers(0, 4),
    st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", " "), (".", "'")]),
)
def test_numbers_in_one_convention_are_read_right_or_refused(digits, places, marks):
    values = np.array(digits) / 10**places
    spelling = str.maketrans(dict(zip(".,", marks, strict=True)))
    cells = pd.Series([f"{v:,.{places}f}".translate(spelling) for v in values], dtype="string")
    try:
        assert plain_numerals(cells, False).astype(float).tolist() == values.tolist()
    except UnreadableNumber as error:
        assert "could mean" in error.args[1]
