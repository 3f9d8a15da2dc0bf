import json

import pytest

from isac_gym.config.toml_file import RUN_OPENING
from isac_gym.files import write_text
from isac_gym.jobs.ledger import LIST_FILE
from isac_gym.jobs.outputs import claim_directory, claim_file

FIRST, SECOND = f"{RUN_OPENING}\nfirst", f"{RUN_OPENING}\nsecond"


def contents(directory):
    files = (each for each in directory.rglob("*") if each.is_file() and each.name != LIST_FILE)
    return {each.relative_to(directory).as_posix(): each.read_text() for each in files}


def run(directory, record, *names, overwrite=False, interrupted=False):
    with claim_directory(directory, ["a.csv"], record, overwrite) as output:
        output.begin()
        for name in names:
            write_text(directory / name, "ours", overwrite=True)
        if interrupted:
            raise KeyboardInterrupt


def test_only_unchanged_files_on_the_list_are_removed(tmp_path):
    run(tmp_path, FIRST, "a.csv", "models/a/ours", "models/b/ours", "models/b/edited")
    mine = {"models/b/edited": "mine", "models/b/notes": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(FileExistsError, match="other settings"):
        run(tmp_path, SECOND)
    run(tmp_path, SECOND, overwrite=True)
    assert contents(tmp_path) == {**mine, "run.toml": SECOND}
    assert not (tmp_path / "models/a").exists()


def test_an_edited_result_is_moved_aside(tmp_path):
    for number in (1, 2):
        run(tmp_path, FIRST, "a.csv")
        (tmp_path / "a.csv").write_text(f"edit {number}")
        with pytest.warns(UserWarning, match=f"kept-{number}"):
            run(tmp_path, FIRST, "a.csv")
    kept = {"kept-1/a.csv": "edit 1", "kept-2/a.csv": "edit 2"}
    assert contents(tmp_path) == {**kept, "a.csv": "ours", "run.toml": FIRST}


def test_a_link_in_the_output_does_not_lead_a_write_to_its_target(tmp_path):
    run(out := tmp_path / "out", FIRST)
    (tmp_path / "thesis").write_text("mine")
    (out / "b.csv").symlink_to(tmp_path / "thesis")
    with pytest.warns(UserWarning, match="kept-1"):
        run(out, FIRST, "b.csv")
    assert ((tmp_path / "thesis").read_text(), (out / "b.csv").read_text()) == ("mine", "ours")


@pytest.mark.parametrize("name", ["a.csv", "run.toml"])
def test_a_clash_where_no_run_has_been_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match="never replaced"):
        run(tmp_path, FIRST, overwrite=True)
    assert [each.name for each in tmp_path.iterdir()] == [name]


def test_an_interrupted_overwrite_resumes_even_from_a_torn_list(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, FIRST, "half", overwrite=True, interrupted=True)
    with (tmp_path / LIST_FILE).open("a") as file:
        file.write('\n{"format_version": 1, "fi')
    run(tmp_path, FIRST, overwrite=True)
    assert "half" in contents(tmp_path)
    run(tmp_path, FIRST, overwrite=True)
    assert "half" not in contents(tmp_path)


def test_a_list_reaches_nothing_outside_its_directory(tmp_path):
    run(out := tmp_path / "out", FIRST, "a.csv")
    (tmp_path / "mine").write_text("ours")
    entries = [json.loads(line) for line in (out / LIST_FILE).read_text().split("\n")[1:]]
    (entry,) = (each for each in entries if each.get("file") == "a.csv")
    with (out / LIST_FILE).open("a") as file:
        for name in ("../mine", str(tmp_path / "mine")):
            file.write("\n" + json.dumps(entry | {"file": name}))
    run(out, SECOND, overwrite=True)
    assert (tmp_path / "mine").exists()


def test_a_claimed_directory_refuses_a_second_run(tmp_path):
    with claim_directory(tmp_path, [], FIRST, False):
        for _ in range(2):
            with pytest.raises(FileExistsError, match="another run is writing"):
                run(tmp_path, FIRST, overwrite=True)


def test_a_files_saved_run_never_describes_another_and_is_never_lost(tmp_path):
    def write(record, overwrite):
        with claim_file(tmp_path / "a", record, overwrite):
            write_text(tmp_path / "a", "ours", overwrite)

    write(FIRST, False)
    write(SECOND, True)
    with pytest.warns(UserWarning, match="another run"):
        write(None, True)
    assert contents(tmp_path) == {"a": "ours", "a.run.toml.kept-1": SECOND}
