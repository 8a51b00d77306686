import re

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions import interaction
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.keys import Keys


@pytest.fixture(scope="module")
def resnet(report):
    return report("run", "resnet50", "--timing-only")


@pytest.fixture
def run(reader, resnet):
    reader.open(resnet[0])
    return resnet[1]


def timeline(reader):
    canvas = reader.find("canvas", reader.section("Timeline"))
    reader.script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    return canvas


def view(reader):
    return reader.script(
        "const { min, max } = Chart.getChart(arguments[0]).scales.x; return [min, max];",
        timeline(reader),
    )


def test_it_opens_with_the_question_the_advice_and_its_size(reader, run):
    assert reader.find(".question").text.startswith("How fast does this chip run resnet50")
    assert run["bottleneck"] == "array"
    share = (run["cycle_causes"]["compute"] + run["cycle_causes"]["array_underuse"]) / run["cycles"]
    assert f"the array of multipliers, which takes {100 * share:.3g}%" in reader.find("h1").text
    assert all(
        re.fullmatch(r"[\d.]+ [kM]?B", cell) for cell in reader.column("Transfers", "Fetched")
    )


def test_it_shows_the_rates_and_every_layer(reader, run):
    assert reader.charts_show_data()
    assert f"Frames a second\n{run['fps']:.0f}" in reader.find_all(".tiles")[1].text
    assert reader.column("Layers", "Layer") == [layer["name"] for layer in run["layers"]]


def test_the_painted_share_of_the_engine_is_its_busy_time(reader, run):
    canvas = timeline(reader)
    middle = reader.script(
        "const { y } = Chart.getChart(arguments[0]).scales;"
        "return y.getPixelForValue(y.getLabels().indexOf('conv'));",
        canvas,
    )
    busy = (run["compute_cycles"] + run["cycle_causes"]["sram_conflict"]) / run["cycles"]
    painted = reader.coloured_share(canvas, middle - 12, 24) * 24 / 20
    assert painted == pytest.approx(busy, abs=0.01)
    assert f"conv: {100 * busy:.1f}%" in reader.find(".busy").text


@pytest.mark.parametrize("kind", [interaction.POINTER_MOUSE, interaction.POINTER_TOUCH])
def test_a_drag_zooms_and_a_press_sorts(reader, run, kind):
    actions = ActionBuilder(reader.driver, mouse=PointerInput(kind, kind))
    pointer = actions.pointer_action
    pointer.move_to(timeline(reader)).pointer_down().move_by(100, 0).move_by(100, 0).pointer_up()
    actions.perform()
    first, last = view(reader)
    assert first == pytest.approx(run["cycles"] / 2, rel=0.1)
    assert last - first == pytest.approx(run["cycles"] / 5, rel=0.1)
    assert reader.chosen("Show") == f"Cycles {first:,} to {last:,}"

    title = reader.button("Layers", "Cycles")
    reader.script("arguments[0].scrollIntoView({block: 'center'})", title)
    pointer.move_to(title).pointer_down().pointer_up()
    actions.perform()
    slowest = max(layer["cycles"] for layer in run["layers"])
    assert reader.column("Layers", "Cycles")[0] == f"{slowest:,}"


def test_the_keyboard_zooms_and_sorts(reader, run):
    timeline(reader).send_keys("+")
    ActionChains(reader.driver).send_keys(Keys.LEFT).perform()
    assert view(reader) == pytest.approx([0, run["cycles"] / 2], abs=1)
    ActionChains(reader.driver).send_keys("-").perform()
    assert view(reader) == pytest.approx([0, run["cycles"]], abs=1)

    reader.button("Layers", "Cycles").send_keys(Keys.ENTER, Keys.ENTER)
    quickest = min(layer["cycles"] for layer in run["layers"])
    assert reader.column("Layers", "Cycles")[0] == f"{quickest:,}"


def test_the_menu_and_the_zoom_agree(reader, run):
    reader.choose("Show", run["layers"][5]["name"])
    assert view(reader)[1] == run["layer_extents"][5][1]
    reader.button("Timeline", "Zoom in").click()
    assert reader.chosen("Show").startswith("Cycles ")
    reader.button("Timeline", "Reset").click()
    assert (reader.chosen("Show"), view(reader)) == ("The whole run", [0, run["cycles"]])


def test_a_copied_address_has_the_whole_view(reader, run):
    reader.choose("Show", run["layers"][3]["name"])
    reader.control("Filter by name, operator or bottleneck").send_keys("DOWNSAMPLE")
    reader.button("Layers", "Cycles").click()
    before = (view(reader), reader.chosen("Show"), reader.column("Layers", "Layer"))
    assert len(before[2]) == 4
    reader.visit(reader.driver.current_url)
    assert (view(reader), reader.chosen("Show"), reader.column("Layers", "Layer")) == before


@pytest.fixture(scope="module")
def cores(report):
    settings = ["--set", "system.cores=4", "--set", "system.cache_bytes=2MiB"]
    return report("run", "resnet18", "--timing-only", "--no-trials", *settings)


@pytest.fixture(scope="module")
def one_core(report):
    return report("run", "resnet18", "--timing-only", "--no-trials")


@pytest.mark.parametrize("page", ["one_core", "cores"])
def test_a_layer_whose_weights_load_early_fills_its_view(reader, request, page):
    folder, run = request.getfixturevalue(page)
    reader.open(folder)
    index = [layer["name"] for layer in run["layers"]].index("layer2.0.downsample")
    cycles, (first_load, end) = run["layers"][index]["cycles"], run["layer_extents"][index]
    reader.choose("Show", "layer2.0.downsample")
    first, last = view(reader)
    assert last == end
    assert cycles <= last - first < (end - first_load) / 4
    for core in [run, *run["cores"][1:]]:
        assert all(start >= first for start, _, layer in core["activity"]["conv"] if layer == index)


def test_a_layer_that_takes_turns_with_another_says_why_its_view_is_wide(reader, one_core):
    reader.open(one_core[0])
    whole = reader.coloured_share(timeline(reader))
    reader.choose("Show", "maxpool")
    assert "maxpool works alongside other layers" in reader.find(".busy").text
    assert 0 < reader.coloured_share(timeline(reader)) < whole / 2


def test_the_timeline_sets_the_cores_side_by_side_and_agrees_with_their_table(reader, cores):
    reader.open(cores[0])
    assert "a core is idle for" in reader.opening()
    assert "4 cores" in reader.opening()
    drawn = re.findall(r"core \d: ([\d.]+)%", reader.find(".busy").text)
    listed = [float(cell[:-1]) for cell in reader.column("Cores", "Array busy")]
    assert list(map(float, drawn)) == pytest.approx(listed, abs=1)
    reader.button("Timeline", "Zoom in").click()
    zoomed = view(reader)
    reader.choose("Units", "all of core 2")
    assert view(reader) == zoomed
    assert re.search("load: .*conv: ", reader.find(".busy").text)


def test_a_layer_on_units_that_are_not_drawn_says_where_it_is(reader, cores):
    reader.open(cores[0])
    reader.choose("Show", "avgpool")
    assert re.search(r"avgpool runs on .*vector.*; choose one under", reader.find(".busy").text)
    reader.choose("Units", "vector of each core")
    assert "choose one" not in reader.find(".busy").text
    assert reader.coloured_share(timeline(reader)) > 0


def test_the_headline_names_each_part_that_is_busy_most_of_the_time(reader, report):
    folder, run = report("run", "resnet18", "--timing-only", "--set", "system.cores=2")
    traffic = run["dram_read_bytes"] + run["dram_write_bytes"]
    share = traffic / run["peak_dram_bytes_per_cycle"] / run["cycles"]
    reader.open(folder)
    assert "the array of multipliers" in reader.find("h1").text
    assert f"(DRAM), which takes {100 * share:.3g}%" in reader.find("h1").text
