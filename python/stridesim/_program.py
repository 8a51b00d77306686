"""Finds the program, runs it, and reads what it printed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from ._errors import Error, InternalFault, ProgramWarning

_PACKAGE = Path(__file__).resolve().parent
_COMPLAINT = re.compile(r"^stridesim: (warning|error|internal fault): ", re.MULTILINE)
_MEASURED_FIELDS = ("value", "expected", "error", "tolerance")


class Exit(IntEnum):
    """The statuses that the program chooses. Any other is a fault."""

    DONE = 0
    FAILED = 1
    REFUSED = 2


@dataclass(frozen=True)
class Reply:
    """A command's JSON, with whether it exited with 0 and any error that it also printed."""

    data: dict[str, Any]
    succeeded: bool
    error: str


def find_program() -> Path:
    """Gives `$STRIDESIM_PROGRAM`, or the program that came with this package, or that on `PATH`."""
    if chosen := os.environ.get("STRIDESIM_PROGRAM"):
        if found := shutil.which(chosen):
            return Path(found).absolute()
        raise FileNotFoundError(f"STRIDESIM_PROGRAM is '{chosen}', which is not a program")
    record = _PACKAGE / "program.txt"  # CMake writes it: the program's path from this folder.
    if record.is_file():
        own = _PACKAGE / record.read_text(encoding="utf-8").strip()
        if own.is_file():
            return own.resolve()
    if found := shutil.which("stridesim"):
        return Path(found).absolute()
    raise FileNotFoundError(
        "the stridesim program is neither with this package nor on PATH; "
        "build it, or name it in STRIDESIM_PROGRAM"
    )


def execute(
    command: str, words: Sequence[str], answers: Collection[Exit] = (Exit.DONE,), stdin: bytes = b""
) -> Reply:
    """Runs a command with `--json`. `answers` are the statuses with which it may give a result."""
    line = [str(find_program()), command, "--json", *words]
    process = subprocess.run(line, input=stdin, capture_output=True, check=False)
    status, log = process.returncode, process.stderr.decode(errors="replace")

    errors = []
    parts = _COMPLAINT.split(log)
    for kind, message in zip(parts[1::2], parts[2::2], strict=True):
        if kind == "warning":
            # The third frame is the caller of the public function.
            warnings.warn(message.rstrip(), ProgramWarning, stacklevel=3)
        else:
            errors.append(message.rstrip())
    error = "\n".join(errors)

    if status in answers and (data := _parse(process.stdout)) is not None:
        return Reply(data, status == Exit.DONE, error)
    if status == Exit.REFUSED:
        raise Error(error or log.strip())
    ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
    raise InternalFault(f"{shlex.join(line)} {ending} and gave no result\n{log}".rstrip())


def _parse(output: bytes) -> dict[str, Any] | None:
    try:
        data = json.loads(output.decode(errors="replace"), object_hook=_restore_non_finite)
    except json.JSONDecodeError:
        return None
    return data if isinstance(data, dict) else None


def _restore_non_finite(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has these numbers as strings. A layer that is named "inf" must stay a string."""
    for key in _MEASURED_FIELDS:
        if fields.get(key) in ("inf", "-inf", "nan"):
            fields[key] = float(fields[key])
    return fields
