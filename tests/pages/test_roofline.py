import pytest

DATASETS = """return Chart.getChart(arguments[0]).data.datasets
  .map(({ label, data }) => [label.startsWith("roof"), data.map(({ x, y }) => [x, y])]);"""


def roofline(reader, report, *words):
    """Gives the roofs' heights, each layer's point, and the result."""
    folder, result = report("run", *words, "--timing-only", "--no-trials")
    reader.open(folder)
    datasets = reader.script(DATASETS, reader.find("canvas", reader.section("Roofline")))
    roofs = [data[-1][1] for is_roof, data in datasets if is_roof]
    points = [point for is_roof, data in datasets if not is_roof for point in data]
    return roofs, points, result


@pytest.mark.parametrize(
    ("precision", "rate"), [("int8", 2), ("fp16", 0.5), ("bf16", 4), ("fp32", 0.25)]
)
def test_the_roof_is_that_of_the_type_that_runs(reader, report, tmp_path, precision, rate):
    network = tmp_path / "net.yaml"
    network.write_text(
        "{inputs: {x: [1, 256, 32, 32]}, layers: [{op: Conv, filters: 64, kernel: 3}]}"
    )
    settings = ["--set", "conv.types=fp16,fp32,bf16,int8", "--set", f"conv.{precision}_rate={rate}"]
    roofs, points, result = roofline(reader, report, network, "--precision", precision, *settings)
    assert roofs == [32 * 32 * rate]
    (cycles,) = [layer["cycles"] for layer in result["layers"] if layer["macs"] > 0]
    assert [y for _, y in points] == [pytest.approx(30 * 30 * 256 * 9 * 64 / cycles)]


@pytest.mark.parametrize(
    "words",
    [
        ["resnet50", "--hw", "edge"],
        ["resnet18", "--hw", "mobile", "--precision", "int8", "--set", "weights.sparsity=2:4"],
        ["strided", "--lowering", "inflate"],
    ],
)
def test_no_layer_is_above_the_roof(reader, report, words):
    roofs, points, result = roofline(reader, report, *words)
    assert points
    for x, y in points:
        assert y <= min(max(roofs), x * result["peak_dram_bytes_per_cycle"]) * (1 + 1e-9)
