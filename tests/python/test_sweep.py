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


def test_designs_follow_from_the_points_at_their_rates():
    rates = {"strided": 100, "mobilenet_v2": 50}
    study = stridesim.sweep(
        {
            "workloads": [{"workload": name, "fps": fps} for name, fps in rates.items()],
            "trials": False,
            "axes": {"conv.rows + conv.cols": [4, 32], "dim.batch": [1, 2]},
        }
    )
    assert [design["meets_goal"] for design in study.designs] == [False, False, True, True]
    assert study.best == {"conv.rows": 32, "conv.cols": 32, "dim.batch": 1}
    assert "whatever its dim.batch" in study.data["verdict"]
    points = study.rows[2::4]
    duty = sum(rates[point["workload"]] * point["time_ms"] / 1000 for point in points)
    busy = sum(rates[point["workload"]] * point["estimated_energy_mj"] / 1000 for point in points)
    watts = busy + (1 - duty) * points[0]["idle_watts"]
    assert study.designs[2]["duty"] == pytest.approx(duty, rel=1e-4)
    assert study.designs[2]["average_watts"] == pytest.approx(watts, rel=1e-4)


@pytest.mark.parametrize("figure", ["area_mm2", "energy_mj"])
def test_the_blocks_add_up(figure):
    (row,) = stridesim.sweep({"workloads": ["strided"], "trials": False}).rows
    total = row.pop(f"estimated_{figure}")
    assert row[f"estimated_sram_{figure}"] > 0
    blocks = [value for column, value in row.items() if column.endswith(figure)]
    assert sum(blocks) == pytest.approx(total, rel=1e-4)


def test_a_pruned_design_claims_only_what_its_bounds_show():
    axes = {"conv.rows + conv.cols": [2, 32, 64]}
    study = stridesim.sweep(
        {"workloads": ["resnet18"], "axes": axes, "goal": {"min_fps": 100}, "prune": True}
    )
    assert (study.computed, study.pruned) == (1, 2)
    assert [row["status"] for row in study.rows] == ["pruned", "ok", "pruned"]
    assert [design["meets_goal"] for design in study.designs] == [False, True, None]
