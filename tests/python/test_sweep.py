from pathlib import Path

import numpy as np
import onnx
import pandas
import pytest

import stridesim
from models import strided


def test_rows_go_into_pandas_with_numbers_as_numbers():
    axes = {"conv.rows": np.array([8, 16]), "sram.bytes": ["1MiB", 64], "slice.enabled": [True]}
    rows = pandas.DataFrame(stridesim.sweep({"workloads": ["strided"], "axes": axes}, jobs=1).rows)
    assert list(rows["conv.rows"]) == [8, 8, 16, 16]
    assert list(rows["sram.bytes"]) == [2**20, 64] * 2
    assert list(rows["status"]) == ["ok", "infeasible"] * 2
    assert list(rows["cycles"].isna()) == [False, True] * 2
    assert rows["slice.enabled"].dtype == bool
    assert rows["utilization"].dtype == float
    assert rows["cycles"][2] == stridesim.run("strided", set={"conv.rows": 16}).cycles
    assert "sram.bytes" in rows["reason"][1]


def test_a_mappings_paths_start_from_the_working_directory():
    onnx.save(strided(), "模型.onnx")
    Path("small.yaml").write_text("conv: {rows: 2}")
    (row,) = stridesim.sweep({"workloads": ["模型.onnx"], "hardware": Path("small.yaml")}).rows
    assert row["cycles"] == stridesim.run("模型.onnx", hw="small.yaml").cycles


@pytest.mark.parametrize("spell", [str, Path, lambda name: Path(name).absolute()])
def test_every_path_in_a_mapping_may_be_relative_or_a_path(spell):
    shipped = Path(__file__).parents[2] / "configs/memory/lpddr4-2400-x64.yaml"
    Path("parts").mkdir()
    Path("parts/dram.yaml").write_text(shipped.read_text())
    Path("chip").write_text("conv: {rows: 2}")
    onnx.save(strided(), "parts/net.onnx")
    net, chip, dram = spell("parts/net.onnx"), spell("chip"), spell("parts/dram.yaml")
    settings = {"memory.device": dram, "conv.cols": 4}
    cycles = stridesim.run(net, hw=chip, set=settings).cycles
    assert cycles != stridesim.run(net, hw=chip, set={"conv.cols": 4}).cycles
    for axes in (
        settings,
        {"memory.device": [dram], "conv.cols": [4]},
        {"memory.device + conv.cols": [(dram, 4)]},
    ):
        (row,) = stridesim.sweep({"workloads": [net], "hardware": chip, "axes": axes}).rows
        assert (row["cycles"], row["memory.device"]) == (cycles, str(dram))


def test_a_name_like_a_number_stays_as_it_is():
    onnx.save(strided(), "007.onnx")
    Path("sweep.yaml").write_text("workloads: [007.onnx]")
    assert stridesim.sweep("sweep.yaml").rows[0]["workload"].startswith("007")


def test_a_folder_keeps_points_for_the_next_call():
    def sweep(rows):
        return stridesim.sweep({"workloads": ["strided"], "axes": {"conv.rows": rows}}, out="study")

    first, second = sweep([16]), sweep(range(16, 33, 16))
    assert (second.points, second.computed, second.reused) == (2, 1, 1)
    assert second.rows[0] == first.rows[0]


def test_a_misspelt_key_is_refused():
    with pytest.raises(stridesim.Error, match="axis"):
        stridesim.sweep({"workloads": ["strided"], "axis": {}})
