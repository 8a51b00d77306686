import json

import pytest

NETWORK = {"inputs": {"x": [1, 8, 9, 9]}, "layers": [{"op": "Conv", "filters": 8, "kernel": 1}]}


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    """A network whose weights are not sparse, with markup for a name."""
    file = tmp_path_factory.mktemp("network") / "<b>.yaml"
    file.write_text(json.dumps(NETWORK))
    return str(file)


def shown(reader):
    return [warning.text for warning in reader.find_all(".warning")]


@pytest.mark.parametrize(("command", "workloads"), [("run", 1), ("compare", 1), ("compare", 2)])
def test_a_results_warnings_are_on_its_page(reader, report, dense, command, workloads):
    folder, _ = report(command, *[dense] * workloads, "--set", "weights.sparsity=2:4")
    reader.open(folder)
    (warning,) = shown(reader)
    assert "do not have the pattern of weights.sparsity" in warning


def test_a_sweep_shows_the_warnings_of_the_points_that_pass_the_filters(reader, report, dense):
    axes = {"conv.sparse_speedup": [2], "weights.sparsity": ["1:1", "2:4"]}
    reader.open(report({"workloads": [dense], "values": True, "axes": axes})[0])
    (warning,) = shown(reader)
    assert "<b>.yaml: " in warning
    assert "do not have the pattern of weights.sparsity" in warning
    reader.choose("weights.sparsity", "1:1")
    assert shown(reader) == []


def test_a_sweep_shows_the_warnings_of_its_files(reader, report, tmp_path):
    (tmp_path / "net.csv").write_text("Layer,H,W,R,S,C,M,Stride\nconv,8,8,3,3,4,4,2\n")
    reader.open(report({"workloads": [str(tmp_path / "net.csv")]})[0])
    assert any("net.csv" in warning for warning in shown(reader))
