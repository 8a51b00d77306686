"""stridesim from Python: NumPy arrays in, and arrays and cycles out.

>>> result = stridesim.run("model.onnx", inputs={"x": image}, set={"conv.rows": 16})
>>> result.outputs[0], result.cycles, pandas.DataFrame(result.layers)

Each call runs the program in a process of its own, so any thread may call at any time.
"""

from ._commands import check, compare, run, sweep, verify
from ._errors import Error, InternalFault, ProgramWarning
from ._program import find_program
from ._results import Check, Comparison, Result, Sweep, Verification
from ._version import __version__

__all__ = [
    "Check",
    "Comparison",
    "Error",
    "InternalFault",
    "ProgramWarning",
    "Result",
    "Sweep",
    "Verification",
    "__version__",
    "check",
    "compare",
    "find_program",
    "run",
    "sweep",
    "verify",
]
