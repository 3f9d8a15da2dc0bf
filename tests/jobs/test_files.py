import errno
import io
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from isac_gym.files import (
    atomic_path,
    check_format_version,
    write_csv,
    write_text,
)


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_a_result_is_replaced_only_on_request(tmp_path):
    write_text(path := tmp_path / "new" / "a.txt", "first")
    with pytest.raises(FileExistsError, match="--overwrite"):
        write_text(path, "second")
    assert path.read_text() == "first"
    write_text(path, "third", overwrite=True)
    assert path.read_text() == "third"
    assert names(path.parent) == ["a.txt"]


def test_a_result_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(FileExistsError), atomic_path(tmp_path / "a") as draft:
        draft.write_text("ours")
        (tmp_path / "a").write_text("theirs")
    assert (tmp_path / "a").read_text() == "theirs"


def test_a_directory_is_never_replaced(tmp_path):
    write_text(mine := tmp_path / "model" / "notes.txt", "mine")
    with pytest.raises(OSError, match="model"):
        write_text(mine.parent, "text", overwrite=True)
    assert mine.read_text() == "mine"


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="not a regular file"):
        write_text(tmp_path / "pipe", "text", overwrite=True)


def test_ctrl_c_keeps_the_old_result(tmp_path):
    write_text(path := tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path, overwrite=True) as draft:
        draft.write_text("ha")
        raise KeyboardInterrupt
    assert (names(tmp_path), path.read_text()) == (["a.txt"], "old")


def test_a_full_disk_names_the_result_and_keeps_the_old_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "full")

    write_text(path := tmp_path / "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*a\.txt"):
        write_text(path, "new", overwrite=True)
    assert (names(tmp_path), path.read_text()) == (["a.txt"], "old")


def test_a_kill_leaves_nothing_that_looks_like_the_result(tmp_path):
    script = (
        "import os, signal; from isac_gym.files import atomic_path\n"
        "with atomic_path('a.csv') as draft:\n"
        "    draft.write_text('ha'); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert [path.name for path in tmp_path.rglob("*.csv")] == ["unfinished.csv"]


@pytest.mark.parametrize(("found", "message"), [(3, "upgrade"), (None, "no format"), ("1", "no f")])
def test_format_versions(found, message):
    check_format_version("a", 1, 2)
    with pytest.raises(ValueError, match=message):
        check_format_version("a", found, 2)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_stay_text_and_numbers_stay_numbers(dtype):
    formulas = ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "=\n1", "\t=1"]
    harmless = ["-5", "+1.5e-3", "-2,5", "-", "a=b", "<script>", "", "a\rb"]
    frame = pd.DataFrame({"=name": pd.Series(formulas + harmless, dtype=dtype), "x": -1.5})
    write_csv(frame, stream := io.StringIO())
    written = pd.read_csv(io.StringIO(stream.getvalue()), dtype=str, keep_default_na=False)
    assert written["'=name"].tolist() == ["'" + text for text in formulas] + harmless
    assert set(written["x"]) == {"-1.5"}
    assert frame["=name"][0] == "=1+1"
