"""Finding the program, and each way in which it can complain."""

import json
import math
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stridesim
from models import IMAGE, strided


@pytest.fixture
def fake_program(tmp_path, monkeypatch):
    """Puts a shell script in the program's place, for what the real one does only by a bug."""

    def install(script):
        program = tmp_path / "fake"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("STRIDESIM_PROGRAM", str(program))

    return install


@pytest.mark.parametrize("command", [stridesim.run, stridesim.compare, stridesim.check])
def test_a_refusal_raises_the_programs_message(command):
    with pytest.raises(stridesim.Error, match=r"^--set.*conv\.rowz"):
        command("strided", set={"conv.rowz": 16})


def test_verify_refuses_a_missing_file():
    with pytest.raises(stridesim.Error, match=r"absent\.onnx"):
        stridesim.verify(strided(), "absent.onnx")


def test_a_workload_of_another_type_is_a_type_error():
    with pytest.raises(TypeError, match="not ndarray"):
        stridesim.run(IMAGE)


def test_a_warning_points_at_the_caller():
    with pytest.warns(stridesim.ProgramWarning, match="not quantised") as caught:
        stridesim.run(strided(), precision="int8")
    assert caught[0].filename == __file__


def test_warnings_and_errors_of_several_lines_stay_apart(fake_program):
    fake_program(r"printf 'stridesim: warning: a\n b\nstridesim: error: c\n d\n' >&2; exit 2")
    with (
        pytest.warns(stridesim.ProgramWarning, match=r"^a\n b$"),
        pytest.raises(stridesim.Error, match=r"^c\n d$"),
    ):
        stridesim.run("strided")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'stridesim: internal fault: a bad wait' >&2; exit 70", "a bad wait"),
        ("kill -KILL $$", "signal 9"),
        ("exit 1", "exited with 1"),
        ("echo '{\"cut'", "no result"),
    ],
)
def test_a_fault_is_neither_a_refusal_nor_a_verdict(fake_program, script, message):
    fake_program(script)
    with pytest.raises(stridesim.InternalFault, match=message) as caught:
        stridesim.compare("strided")
    assert not isinstance(caught.value, stridesim.Error)


def test_values_that_are_not_finite_are_floats_and_names_are_not(fake_program):
    data = stridesim.compare(strided()).data
    data["outputs_match"] = False
    data["values"].update(error="inf", mismatches=[dict.fromkeys(["layer", "value"], "nan")])
    Path("reply.json").write_text(json.dumps(data))
    fake_program(f"cat {shlex.quote(str(Path('reply.json').absolute()))}; exit 1")
    comparison = stridesim.compare("strided")
    assert not comparison
    assert comparison.error == math.inf
    assert math.isnan(comparison.mismatches[0]["value"])
    assert comparison.mismatches[0]["layer"] == "nan"


def test_the_package_prefers_its_own_program_to_that_on_the_path(tmp_path, monkeypatch):
    Path("stridesim").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert stridesim.find_program().samefile(Path(stridesim.__file__).parents[2] / "stridesim")


def test_the_package_has_the_programs_version():
    printed = subprocess.check_output([stridesim.find_program(), "--version"], text=True)
    assert printed.split() == ["stridesim", stridesim.__version__]


def test_only_a_runs_own_outputs_are_read_from_its_folder():
    Path("kept/outputs").mkdir(parents=True)
    Path("kept/outputs/1.npy").write_text("the user's")
    assert len(stridesim.run(strided(), out="kept").outputs) == 1


def test_a_chosen_program_must_exist(monkeypatch):
    monkeypatch.setenv("STRIDESIM_PROGRAM", "/absent")
    with pytest.raises(FileNotFoundError, match="STRIDESIM_PROGRAM"):
        stridesim.run("strided")


def test_a_package_copied_away_looks_on_the_path(tmp_path):
    site = tmp_path / "lib" / "site"
    shutil.copytree(Path(stridesim.__file__).parent, site / "stridesim")

    def run_with_path(folder):
        return subprocess.run(
            [sys.executable, "-c", "import stridesim; stridesim.check('strided')"],
            env={**os.environ, "PYTHONPATH": str(site), "PATH": str(folder)},
            capture_output=True,
            text=True,
        )

    assert run_with_path(stridesim.find_program().parent).returncode == 0
    assert "name it in STRIDESIM_PROGRAM" in run_with_path(tmp_path).stderr
