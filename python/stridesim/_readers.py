"""Builds results from the program's JSON and files."""

import csv
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ._program import Reply
from ._results import Array, Check, Comparison, Result, Row, Sweep, Verification

_TEXT_COLUMNS = {"workload", "lowering", "status", "reason"}
_SPREADSHEET_GUARD = re.compile(r"^'(?=\s*[-=+@.0-9])")
_WORDS = {"": None, "true": True, "false": False}


def read_outputs(folder: Path, files: list[str]) -> list[Array]:
    """Reads what `run --out` wrote and listed."""
    return [np.load(folder / file) for file in files]


def read_tensors(folder: Path) -> dict[str, Array]:
    """Reads what `run --dump` wrote."""
    index = json.loads((folder / "index.json").read_text(encoding="utf-8", errors="replace"))
    return {name: np.load(folder / file) for name, file in index.items()}


def read_result(
    data: dict[str, Any],
    outputs: list[Array] | None = None,
    tensors: dict[str, Array] | None = None,
) -> Result:
    return Result(
        workload=data["workload"],
        lowering=data["lowering"],
        precision=data["precision"],
        objective=data["objective"],
        cycles=data["cycles"],
        macs=data["macs"],
        dram_read_bytes=data["dram_read_bytes"],
        dram_write_bytes=data["dram_write_bytes"],
        utilization=data["utilization"],
        bottleneck=data["bottleneck"],
        estimated_energy_pj=data["estimated_energy_pj"]["total"],
        estimated_area_mm2=data["estimated_area_mm2"],
        fps=data["fps"],
        estimated_watts=data["estimated_watts"],
        layers=[_layer_row(layer) for layer in data["layers"]],
        outputs=outputs or [],
        tensors=tensors or {},
        data=data,
    )


def read_comparison(reply: Reply) -> Comparison:
    data = reply.data
    values, text = data["values"] or {}, data["summary"]["text"]
    sentences = [text["headline"], *text["mismatches"], text["values"], *text["refusals"]]
    return Comparison(
        passed=reply.succeeded and data["outputs_match"] is True,
        text="\n".join(filter(None, sentences)),
        data=data,
        outputs_match=data["outputs_match"],
        error=values.get("error"),
        mismatches=values.get("mismatches", []),
        best_lowering=data["best_lowering"],
        variants={name: read_result(run) for name, run in data["variants"].items()},
        refused=data["refused"],
    )


def read_verification(reply: Reply) -> Verification:
    data = reply.data
    return Verification(
        passed=data["passed"],
        text="\n".join(data["summary"]),
        data=data,
        outputs_match=data["outputs_match"],
        first_difference=data["first_difference"],
        error=data["error"],
        unrunnable_convs=data["unrunnable_convs"],
        cycles=data["cycles"],
        source_cycles=data["source_cycles"],
        result=read_result(data["result"]) if data["result"] else None,
    )


def read_check(reply: Reply) -> Check:
    data = reply.data
    return Check(
        passed=data["runs"],
        text=reply.error or f"{data['workload']}: it can run",
        data=data,
        nodes=data["nodes"],
        problems=data["problems"],
    )


def read_sweep(reply: Reply, folder: Path) -> Sweep:
    # sweep.json has only the points that the page shows.
    rows, designs = _read_rows(folder / "sweep.csv"), _read_rows(folder / "designs.csv")
    data = reply.data
    counts = (data["points"], data["computed"], data["reused"], data["failed"])
    return Sweep(*counts, data.get("best"), rows, data, designs, data["pruned"])


def _read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", errors="replace", newline="") as table:
        return [
            {column: _cell_value(column, cell) for column, cell in row.items()}
            for row in csv.DictReader(table)
        ]


def _layer_row(layer: dict[str, Any]) -> Row:
    """Gives the causes and the energies columns of their own, named as in layers.csv."""
    row = {key: value for key, value in layer.items() if not isinstance(value, dict)}
    for cause, cycles in layer["cycle_causes"].items():
        row[f"cause_{cause}_cycles"] = cycles
    for part, energy_pj in layer["estimated_energy_pj"].items():
        row["estimated_energy_pj" if part == "total" else f"estimated_{part}_energy_pj"] = energy_pj
    return row


def _cell_value(column: str, cell: str) -> object:
    text = _SPREADSHEET_GUARD.sub("", cell)
    if column in _TEXT_COLUMNS:
        return text
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text, text)
