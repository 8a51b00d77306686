"""One function for each command. A keyword is the option of the same name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _readers
from ._arguments import (
    File,
    Inputs,
    Names,
    Settings,
    Sizes,
    Workload,
    options,
    save_inputs,
    save_workloads,
    scratch_folder,
    sweep_text,
)
from ._program import Exit, execute
from ._results import Check, Comparison, Result, Sweep, Verification

_FOLDER_FIELDS = ("command", "activity", "activity_idle_cycles", "layer_extents", "output_files")


def run(
    workload: Workload,
    *,
    inputs: Inputs | None = None,
    hw: File | None = None,
    set: Settings | None = None,
    lowering: str | None = None,
    precision: str | None = None,
    objective: str | None = None,
    dim: Sizes | None = None,
    cut: Names | None = None,
    schedule: File | None = None,
    trials: bool = True,
    onnx_rounding: bool = False,
    timing_only: bool = False,
    seed: int | None = None,
    tensors: bool = False,
    out: File | None = None,
    trace: File | None = None,
    vcd: File | None = None,
    memory_trace: File | None = None,
) -> Result:
    """Simulates a network, or a compiled program, once.

    Args:
        workload: A shipped name, a file, or an `onnx.ModelProto`.
        inputs: An array or a tensor file for each input, by name. The others are seeded noise.
        hw: A shipped hardware's name, or a file.
        set: Hardware keys to override, such as `{"conv.rows": 16}`.
        lowering: How a Conv is rewritten for the engine, such as "fused".
        precision: The type to compute in, such as "fp32".
        objective: What the compiler minimises: "cycles", the default, or "energy".
        dim: Dynamic sizes, such as `{"batch": 4}`.
        cut: The tensor, or tensors, at which to end the network.
        schedule: A file that pins the schedule.
        trials: False takes the schedule with the best estimate, and simulates no near ties.
        onnx_rounding: Rounds a SCALE-Sim topology's output sizes down.
        timing_only: Moves no values, and gives the same cycles.
        seed: Seeds the inputs that are not given.
        tensors: Also gives every simulated tensor, in `Result.tensors`.
        out: A folder in which to keep the result and its report.
        trace: A file for every instruction, for Perfetto.
        vcd: A file for the units' states, as a waveform.
        memory_trace: A file for the memory's requests.

    Raises:
        Error: The input or request was refused.
    """
    with scratch_folder() as scratch:
        folder = scratch / "result" if out is None else Path(out)
        dump = scratch / "tensors"
        words = options(
            input=save_inputs(inputs, scratch),
            hw=hw,
            set=set,
            lowering=lowering,
            precision=precision,
            objective=objective,
            dim=dim,
            cut=cut,
            schedule=schedule,
            no_trials=not trials,
            onnx_rounding=onnx_rounding,
            timing_only=timing_only,
            seed=seed,
            dump=dump if tensors else None,
            out=out if timing_only else folder,
            trace=trace,
            vcd=vcd,
            memory_trace=memory_trace,
        )
        reply = execute("run", words + save_workloads(scratch, workload=workload))
        files = reply.data.get("output_files", [])
        if out is None:  # These come with the scratch folder, and were not asked for.
            for key in _FOLDER_FIELDS:
                reply.data.pop(key, None)
        return _readers.read_result(
            reply.data,
            outputs=_readers.read_outputs(folder, files),
            tensors=_readers.read_tensors(dump) if tensors else None,
        )


def compare(
    workload: Workload,
    *,
    inputs: Inputs | None = None,
    hw: File | None = None,
    set: Settings | None = None,
    lowering: str | None = None,
    precision: str | None = None,
    objective: str | None = None,
    dim: Sizes | None = None,
    cut: Names | None = None,
    schedule: File | None = None,
    trials: bool = True,
    onnx_rounding: bool = False,
    timing_only: bool = False,
    seed: int | None = None,
    tolerance: float | str | None = None,
    out: File | None = None,
) -> Comparison:
    """Sets each lowering's values and cycles beside the untransformed network's.

    `tolerance`, such as 0.02 or "2%", limits the drift from end to end. The other arguments are
    those of `run`. Values that differ give a false result, and a refusal raises `Error`.
    """
    with scratch_folder() as scratch:
        words = options(
            input=save_inputs(inputs, scratch),
            hw=hw,
            set=set,
            lowering=lowering,
            precision=precision,
            objective=objective,
            dim=dim,
            cut=cut,
            schedule=schedule,
            no_trials=not trials,
            onnx_rounding=onnx_rounding,
            timing_only=timing_only,
            seed=seed,
            tolerance=tolerance,
            out=out,
        )
        words += save_workloads(scratch, workload=workload)
        return _readers.read_comparison(execute("compare", words, (Exit.DONE, Exit.FAILED)))


def verify(
    source: Workload,
    lowered: Workload,
    *,
    inputs: Inputs | None = None,
    hw: File | None = None,
    set: Settings | None = None,
    precision: str | None = None,
    objective: str | None = None,
    dim: Sizes | None = None,
    cut: Names | None = None,
    trials: bool = True,
    seed: int | None = None,
    tolerance: float | str | None = None,
    tensor_tolerance: float | str | None = None,
    junit: File | None = None,
) -> Verification:
    """Says whether a lowering made elsewhere computes the source's values, and in how many cycles.

    `tolerance`, such as 0.02 or "2%", limits the drift from end to end. `tensor_tolerance` lets
    each shared tensor differ by more than rounding, and `junit` is a file for JUnit XML. The other
    arguments are those of `run`. Values that differ, or a Conv that the engine cannot run, give a
    false result. A refusal raises `Error`.
    """
    with scratch_folder() as scratch:
        words = options(
            input=save_inputs(inputs, scratch),
            hw=hw,
            set=set,
            precision=precision,
            objective=objective,
            dim=dim,
            cut=cut,
            no_trials=not trials,
            seed=seed,
            tolerance=tolerance,
            tensor_tolerance=tensor_tolerance,
            junit=junit,
        )
        words += save_workloads(scratch, source=source, lowered=lowered)
        return _readers.read_verification(execute("verify", words, (Exit.DONE, Exit.FAILED)))


def check(
    workload: Workload,
    *,
    inputs: Inputs | None = None,
    hw: File | None = None,
    set: Settings | None = None,
    lowering: str | None = None,
    precision: str | None = None,
    objective: str | None = None,
    dim: Sizes | None = None,
    cut: Names | None = None,
    schedule: File | None = None,
    trials: bool = True,
    onnx_rounding: bool = False,
    timing_only: bool = False,
) -> Check:
    """Says whether a network will run, and what becomes of each node.

    The arguments are those of `run`. A network that cannot run gives a false result. Any other
    refusal, such as that of a missing file, raises `Error`.
    """
    with scratch_folder() as scratch:
        words = options(
            input=save_inputs(inputs, scratch),
            hw=hw,
            set=set,
            lowering=lowering,
            precision=precision,
            objective=objective,
            dim=dim,
            cut=cut,
            schedule=schedule,
            no_trials=not trials,
            onnx_rounding=onnx_rounding,
            timing_only=timing_only,
        )
        words += save_workloads(scratch, workload=workload)
        return _readers.read_check(execute("check", words, (Exit.DONE, Exit.REFUSED)))


def sweep(
    sweep: File | Mapping[str, Any], *, out: File | None = None, jobs: int | None = None
) -> Sweep:
    """Times workloads and lowerings over many hardware settings.

    Args:
        sweep: A shipped name, a file, or a mapping with such a file's keys. A mapping's paths start
            from the working directory.
        out: A folder in which to keep the report and the points, which a later call reuses.
        jobs: Points at a time. The default is one for each core.

    Raises:
        Error: The sweep was refused. A point that cannot run is only a row with its reason.
    """
    with scratch_folder() as scratch:
        folder = scratch / "result" if out is None else Path(out)
        words = [*options(out=folder, jobs=jobs), "--"]
        if isinstance(sweep, Mapping):
            reply = execute("sweep", [*words, "-"], stdin=sweep_text(sweep))
        else:
            reply = execute("sweep", [*words, os.fspath(sweep)])
        return _readers.read_sweep(reply, folder)
