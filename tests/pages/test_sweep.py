import csv
import json
import re

import pytest

DESIGNS = {
    "workloads": ["strided", "resnet18"],
    "lowerings": ["fused", "inflate"],
    "trials": False,
    "axes": {"clock.mhz": [500, 1000], "conv.rows": [16, 32], "sram.bytes": [262144, 1048576]},
}


@pytest.fixture(scope="module")
def clocks(report):
    axes = {"clock.mhz": [500, 1000, 2000]}
    return report({"workloads": ["strided"], "reference": "skip", "axes": axes})[0]


@pytest.fixture(scope="module")
def with_goal(report):
    return report(DESIGNS | {"goal": {"min_fps": 300, "max_watts": 50}})


def shown(value):
    return {262144: "256 KiB", 1048576: "1 MiB"}.get(value, str(value))


def named(design):
    return ", ".join(f"{key} = {shown(value)}" for key, value in design.items())


def test_it_opens_with_the_question_and_the_size_of_the_lead(reader, clocks, with_goal):
    reader.open(clocks)
    assert reader.find(".question").text == "Which of 3 chip designs is the fastest for strided?"
    assert re.search(r"% less than the slowest", reader.find("h1").text)
    folder, _ = with_goal
    reader.open(folder)
    assert reader.find(".question").text.startswith("Which of 8 chip designs best meets the goal")
    with (folder / "designs.csv").open() as table:
        meeting = [row for row in csv.DictReader(table) if row["meets_goal"] == "true"]
    best, second = sorted(float(row["estimated_area_mm2"]) for row in meeting)[:2]
    assert f"{100 * (1 - best / second):.3g}% less area than the runner-up" in reader.opening()
    assert "fused, which drops" in reader.opening()


def test_designs_are_ranked_by_time_and_the_headline_follows_the_filters(reader, clocks):
    reader.open(clocks)
    assert "fastest with clock.mhz = 2000" in reader.find("h1").text
    assert len(reader.column("Points", "Overhead vs native skip strides, %")) == 3
    reader.choose("clock.mhz", "500")
    assert "fastest with clock.mhz = 500" in reader.find("h1").text


def test_the_page_picks_the_designs_that_the_program_does(reader, with_goal):
    folder, result = with_goal
    reader.open(folder)
    assert reader.find("h1").text.endswith(f" is {named(result['best'])}.")
    for key in DESIGNS["axes"]:
        leaders = [shown(design[key]) for design in [result["best"], *result["runners_up"]]]
        assert reader.column("Designs against the goal", key)[: len(leaders)] == leaders
    reader.choose("clock.mhz", "500")
    assert reader.find("h1").text.startswith("No design runs every workload at 300 frames a second")


def marks(reader):
    """The Pareto chart's legend, with each entry's shape and its number of points."""
    return reader.script(
        """return Object.fromEntries(Chart.getChart(arguments[0]).data.datasets
          .map(({ label, pointStyle, data }) => [label, [pointStyle, data.length]]));""",
        reader.find("canvas", reader.section("Pareto front")),
    )


def test_under_rates_the_page_agrees_with_the_program_and_marks_the_designs(reader, report):
    workloads = [{"workload": "strided", "fps": 100}, {"workload": "resnet18", "fps": 200}]
    goal = {"minimise": "average_watts"}
    folder, result = report(DESIGNS | {"workloads": workloads, "goal": goal})
    with (folder / "designs.csv").open() as table:
        designs = list(csv.DictReader(table))
    reader.open(folder)
    assert f"keeps up with every workload is {named(result['best'])}." in reader.find("h1").text
    assert "resnet18 at 200 frames a second" in reader.find(".question").text
    assert result["closeness"] in reader.find("main").text
    reader.button("Designs against the goal", "Show all").click()
    assert sorted(map(float, reader.column("Designs against the goal", "Duty"))) == pytest.approx(
        sorted(float(design["duty"]) for design in designs), rel=0.01
    )
    reader.choose("Front of", "all workloads together")
    missing = [design["meets_goal"] for design in designs].count("false")
    assert marks(reader)["all workloads: misses the goal"] == ["crossRot", missing]
    assert marks(reader)["all workloads: meets the goal"] == ["circle", len(designs) - missing]
    assert marks(reader)["Best design"] == ["rectRot", 1]
    reader.choose("conv.rows", "16")
    assert result["closeness"] not in reader.find("main").text


def test_a_pruned_sweep_vouches_only_for_the_unfiltered_answer(reader, report, with_goal):
    folder, _ = report(DESIGNS | {"goal": {"min_fps": 300, "max_watts": 50}, "prune": True})
    reader.open(folder)
    assert reader.find("h1").text.endswith(f" is {named(with_goal[1]['best'])}.")
    assert "Bounds ruled out" in reader.find("main").text
    reader.choose("sram.bytes", "1 MiB")
    assert "a pruned design may be better" in reader.find("h1").text


def test_it_names_the_same_nearest_design(reader, report):
    folder, result = report(DESIGNS | {"workloads": ["strided"], "goal": {"min_fps": 1e6}})
    reader.open(folder)
    assert (
        f"The nearest is {named(result['nearest'])}, but strided reaches" in reader.find("h1").text
    )


def test_every_form_of_the_answer_names_a_schedule_for_energy(reader, report):
    sweep = {"workloads": ["resnet18"], "hardware": "edge", "goal": {"minimise": "energy"}}
    folder, result = report(sweep)
    assert result["objectives"] == {"resnet18": "energy"}
    with (folder / "sweep.csv").open() as table:
        assert [row["objective"] for row in csv.DictReader(table)] == ["energy"]
    reader.open(folder)
    for answer in (result["verdict"], reader.find("h1").text):
        assert answer.endswith(" It runs resnet18 with --objective energy.")
    assert reader.column("Points", "Compiled for") == ["energy"]
    assert reader.column("Designs against the goal", "Compiled for energy") == ["resnet18"]


def test_a_filter_that_leaves_no_design_is_named_as_the_cause(reader, with_goal):
    reader.open(with_goal[0])
    reader.control("Area, mm² ≤").send_keys("0.001")
    assert "filters" in reader.find("h1").text


def lose_points(folder, is_lost):
    """Makes the page that a sweep writes when those points' tasks never ran."""
    page = (folder / "report.html").read_text()
    text = (folder / "sweep.json").read_text()
    assert text in page
    sweep = json.loads(text)
    for point in filter(is_lost, sweep["points"]):
        kept = {key: point[key] for key in ("workload", "lowering", "values")}
        point.clear()
        point.update(kept, status="missing", reason="it has not been run")
    (folder / "report.html").write_text(page.replace(text, json.dumps(sweep)))


@pytest.mark.parametrize("goal", [{}, {"goal": {"minimise": "time"}}])
def test_missing_points_qualify_the_headline_and_follow_the_filters(reader, report, goal):
    axes = {"clock.mhz": [500, 1000], "conv.rows": [16, 32]}
    folder, _ = report({"workloads": ["strided"], "trials": False, "axes": axes} | goal)
    lose_points(folder, lambda point: point["values"][0] == "1000")
    reader.open(folder)
    assert "Points are missing for 2 designs, so a better one" in reader.find("h1").text
    assert "2 points did not run" in reader.find("main").text
    reader.choose("conv.rows", "32")
    assert "1 point did not run" in reader.find("main").text
    reader.control("Area, mm² ≤").send_keys("100")  # A missing point might keep to this.
    assert "Points are missing for 1 design," in reader.find("h1").text
    reader.choose("clock.mhz", "500")
    assert "missing" not in reader.find("h1").text
    assert "did not run" not in reader.find("main").text


@pytest.mark.parametrize("goal", [{}, {"goal": {"minimise": "time"}}])
def test_the_headline_says_what_its_design_assumes(reader, report, goal):
    axes = {"conv.sparse_speedup": [2], "weights.sparsity": ["1:1", "2:4"]}
    folder, _ = report({"workloads": ["strided"], "trials": False, "axes": axes} | goal)
    reader.open(folder)
    assert "assumes weights pruned to 2:4" in reader.find("h1").text
    reader.choose("weights.sparsity", "1:1")
    assert "assumes" not in reader.find("h1").text


def test_a_copied_address_has_the_filters_and_the_front_of_all_workloads(reader, with_goal):
    reader.open(with_goal[0])
    reader.choose("conv.rows", "32")
    reader.choose("Front of", "all workloads together")
    reader.choose("Metric", "Watts")
    reader.control("Area, mm² ≤").send_keys("100")
    reader.button("Points", "Time, ms").click()
    before = reader.find("main").text
    assert len(reader.column("Points", "Time, ms")) == 16
    assert "workload" not in reader.find("thead", reader.section("Pareto front")).text
    reader.visit(reader.driver.current_url)
    assert reader.find("main").text == before
    assert reader.charts_show_data()


def test_five_axes_print_with_every_row_and_column(reader, report):
    axes = {
        "conv.accumulator_bytes": [65536, 131072],
        "dma.requests_in_flight": [16, 32],
        "memory.address_map": ["bankgroup-low", "bankgroup-high"],
        "memory.device": ["ddr4-3200", "lpddr4-2400-x64"],
        "output.elements_per_cycle": [8, 16, 32],
    }
    folder, _ = report(
        {"workloads": ["strided"], "trials": False, "reference": "skip", "axes": axes}
    )
    reader.open(folder)
    text = reader.printed_text(folder)
    with (folder / "sweep.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert len(rows) > len(reader.column("Points", "Cycles"))
    pages = [page for page in text.split("\f") if re.search(r"bankgroup-.*\d,\d{3}", page)]
    assert len(pages) > 1
    assert all("Cycles" in page for page in pages)
    for row in rows:
        area = f"{float(row['estimated_area_mm2']):.3g}"
        assert re.search(rf" {int(row['cycles']):,} .* {area}$", text, re.MULTILINE), row
