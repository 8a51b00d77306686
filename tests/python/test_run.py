import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pandas
import pytest

import stridesim
from models import IMAGE, assert_close, features_of, make_model, output_of, strided


def run_fp32(model, image=IMAGE, name="x", **options):
    return stridesim.run(model, inputs={name: image}, precision="fp32", **options)


@pytest.mark.parametrize(
    "image",
    [
        IMAGE,
        IMAGE.astype(np.float64),
        IMAGE.astype(">f4"),
        np.asfortranarray(IMAGE),
        np.repeat(IMAGE, 2, axis=3)[..., ::2],
        IMAGE.tolist(),
    ],
    ids=["plain", "fp64", "big-endian", "column-major", "view", "list"],
)
def test_arrays_go_in_and_come_out(image):
    (output,) = run_fp32(strided(), image).outputs
    assert output.dtype == np.float32
    assert_close(output, output_of(IMAGE))


def test_a_model_and_an_input_may_be_files_of_any_name():
    onnx.save(strided(), "-a model.onnx")
    np.save("a=b.npy", IMAGE)
    assert_close(run_fp32(Path("-a model.onnx"), Path("a=b.npy")).outputs[0], output_of(IMAGE))


@pytest.mark.parametrize(
    "name",
    [
        "../gpu_0/data:0",
        "--json",
        " a 'b' \"c\" $d,\n",
        "图像",
        "a=b",
    ],
)
def test_an_input_may_have_any_name(name):
    assert_close(run_fp32(strided(x=name), name=name).outputs[0], output_of(IMAGE))


def test_outputs_keep_the_models_order_past_ten():
    nodes = [onnx.helper.make_node("Add", ["x", f"c{i}"], [f"y{i}"]) for i in range(12)]
    constants = {f"c{i}": np.float32([i]) for i in range(12)}
    model = make_model(nodes, {"x": [1]}, [f"y{i}" for i in range(12)], **constants)
    assert [output.item() for output in run_fp32(model, [0.0]).outputs] == list(range(12))


def test_tensors_come_by_name_when_asked():
    model = strided(features="../block/conv:0")
    assert run_fp32(model).tensors == {}
    result = run_fp32(model, tensors=True)
    assert_close(result.tensors["../block/conv:0"], features_of(IMAGE))
    assert_close(result.tensors["y"], result.outputs[0])


@pytest.mark.parametrize("timing_only", [False, True])
def test_the_result_is_that_of_the_command_line(timing_only):
    words = "run strided --json --hw edge --lowering slice --no-trials --set conv.rows=16"
    words += " --objective energy"
    words += " --set sram.bytes=128KiB --set slice.enabled=false --set conv.types=[fp32,int8]"
    printed = json.loads(subprocess.check_output([stridesim.find_program(), *words.split()]))
    result = stridesim.run(
        "strided",
        hw="edge",
        lowering="slice",
        objective="energy",
        trials=False,
        timing_only=timing_only,
        set={
            "conv.rows": np.int64(16),
            "sram.bytes": "128KiB",
            "slice.enabled": False,
            "conv.types": ["fp32", "int8"],
        },
    )
    assert result.data == printed
    assert result.objective == "energy"
    assert result.cycles == printed["cycles"]
    assert len(result.outputs) == (0 if timing_only else 1)


def test_dim_and_cut_shape_the_network():
    model = strided(shape=["batch", 4, 8, 8])
    (features,) = stridesim.run(model, dim={"batch": 3}, cut="features").outputs
    assert features.shape == (3, 6, 4, 4)
    assert len(stridesim.run(model, cut=["features", "y"], dim={"batch": 1}).outputs) == 2


def test_the_seed_picks_the_inputs_and_may_be_zero():
    zero, again, default = (stridesim.run(strided(), seed=s).outputs[0] for s in (0, 0, None))
    assert np.array_equal(zero, again)
    assert not np.array_equal(zero, default)


def test_files_are_kept_where_asked():
    result = stridesim.run(strided(), out="kept", trace="t.json", vcd="t.vcd", memory_trace="t.txt")
    assert np.array_equal(np.load("kept/outputs/0.npy"), result.outputs[0])
    assert all(Path(name).is_file() for name in ("kept/report.html", "t.json", "t.vcd", "t.txt"))
    assert stridesim.run(strided(), out="kept", timing_only=True).outputs == []


def test_layers_go_into_pandas_with_the_columns_of_the_csv():
    result = stridesim.run("strided", timing_only=True, out="kept")
    layers = pandas.DataFrame(result.layers)
    stored = pandas.read_csv("kept/layers.csv")
    assert list(layers["name"]) == list(stored["layer"])
    assert set(layers.select_dtypes("number")) == set(stored.select_dtypes("number"))
    assert layers["cycles"].sum() == layers.filter(like="cause_").sum().sum() == result.cycles
    assert layers["estimated_energy_pj"].sum() == pytest.approx(result.estimated_energy_pj)


def test_threads_get_their_own_results():
    def work(scale):
        assert stridesim.compare(strided(), lowering="fused")
        return run_fp32(strided(), IMAGE * scale).outputs[0]

    with ThreadPoolExecutor(8) as pool:
        for scale, output in enumerate(pool.map(work, range(24))):
            assert_close(output, output_of(IMAGE * scale))
