"""What the commands give. Each result keeps the program's whole JSON as `data`."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Result:
    """One simulation. docs/results.md describes the figures."""

    workload: str
    lowering: str
    precision: str
    objective: str
    cycles: int
    macs: int
    dram_read_bytes: int
    dram_write_bytes: int
    utilization: float
    bottleneck: str
    estimated_energy_pj: float
    estimated_area_mm2: float
    fps: float
    estimated_watts: float
    layers: list[Row] = field(repr=False)
    """A flat row for each layer, for `pandas.DataFrame`."""
    outputs: list[Array] = field(repr=False)
    """In the model's order. Only `run` with values has them."""
    tensors: dict[str, Array] = field(repr=False)
    """The simulated tensors by name, from `run(tensors=True)`."""
    data: dict[str, Any] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """An answer that is true or false, and prints as its reasons."""

    passed: bool
    text: str
    data: dict[str, Any]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Verdict):
    """Each lowering beside the untransformed network. A timing-only one has not passed."""

    outputs_match: bool | None
    error: float | None
    """The drift from the host evaluator, end to end."""
    mismatches: list[Row]
    best_lowering: str
    variants: dict[str, Result]
    refused: dict[str, str]
    """The reason for each lowering that could not run."""


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Verdict):
    """A lowering passes if its values are the source's, and the engine can run every Conv."""

    outputs_match: bool
    first_difference: Row | None
    error: float | None
    """The drift from the source's outputs, end to end."""
    unrunnable_convs: list[Row]
    cycles: int | None
    source_cycles: dict[str, int]
    result: Result | None
    """The lowered model's run, if it could run."""


@dataclass(frozen=True, eq=False, repr=False)
class Check(Verdict):
    """A network passes if it will run."""

    nodes: list[Row]
    problems: list[str]
    """The reasons that belong to no node."""


@dataclass(frozen=True, eq=False)
class Sweep:
    """The points of a sweep, whatever their status."""

    points: int
    computed: int
    reused: int
    failed: int
    """Points that were to be run, and still have no result."""
    best: Row | None
    """The axis values of the best design that meets the goal. None without either."""
    rows: list[Row] = field(repr=False)
    """The rows of sweep.csv, for `pandas.DataFrame`. A figure that a point lacks is None."""
    data: dict[str, Any] = field(repr=False)
    designs: list[Row] = field(default_factory=list, repr=False)
    """The rows of designs.csv."""
    pruned: int = 0
    """Points that `prune` ruled out without a run."""
