"""Turns Python values into a command line, and into the files that it names."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike


class OnnxModel(Protocol):
    """An `onnx.ModelProto`, described here so that onnx is no dependency."""

    def SerializeToString(self) -> bytes: ...


File: TypeAlias = str | os.PathLike[str]
Workload: TypeAlias = File | OnnxModel
Inputs: TypeAlias = Mapping[str, ArrayLike | File]
Settings: TypeAlias = Mapping[str, object]
Sizes: TypeAlias = Mapping[str, int]
Names: TypeAlias = str | Iterable[str]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for one call alone."""
    with TemporaryDirectory(prefix="stridesim-") as folder:
        yield Path(folder)


def options(**values: object) -> list[str]:
    """Spells keywords as options. None and False are left out, and a collection repeats."""
    words = []
    for keyword, value in values.items():
        option = "--" + keyword.replace("_", "-")
        if isinstance(value, bool | np.bool_):
            words += [option] if value else []
        elif isinstance(value, Mapping):
            for key, item in value.items():
                words += [option, f"{key}={_spell(item)}"]
        elif _is_collection(value):
            for item in value:
                words += [option, _spell(item)]
        elif value is not None:
            words += [option, _spell(value)]
    return words


def save_inputs(inputs: Inputs | None, folder: Path) -> dict[str, File]:
    """Gives each input's file. Files are numbered, since a name may hold any character."""
    files: dict[str, File] = {}
    for number, (name, value) in enumerate((inputs or {}).items()):
        if isinstance(value, str | os.PathLike):
            files[name] = value
        else:
            array = np.asarray(value)
            little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
            files[name] = folder / f"input-{number}.npy"
            np.save(files[name], little_endian, allow_pickle=False)
    return files


def save_workloads(folder: Path, **workloads: Workload) -> list[str]:
    """Gives the words that end a command line. A model in memory is saved under its keyword."""
    words = ["--"]  # A file's name may start with a dash.
    for keyword, workload in workloads.items():
        if isinstance(workload, str | os.PathLike):
            words.append(os.fspath(workload))
        elif hasattr(workload, "SerializeToString"):
            file = folder / f"{keyword}.onnx"
            file.write_bytes(workload.SerializeToString())
            words.append(str(file))
        else:
            kind = type(workload).__name__
            raise TypeError(f"{keyword} must be a name, a path or an onnx.ModelProto, not {kind}")
    return words


def sweep_text(sweep: Mapping[str, Any]) -> bytes:
    """Spells a sweep as JSON, which is also YAML."""
    return os.fsencode(json.dumps(dict(sweep), ensure_ascii=False, default=_plain))


def _is_collection(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _spell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if _is_collection(value):
        return f"[{', '.join(map(_spell, value))}]"
    return str(value)


def _plain(value: object) -> object:
    """What JSON lacks: paths, NumPy's values, ranges, and mappings that are no dict."""
    if isinstance(value, os.PathLike):
        path = Path(value)
        return str(path if path.suffix else path.absolute())  # Or it could be a shipped name.
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a sweep cannot hold a {type(value).__name__}")
