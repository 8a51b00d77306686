import pytest

QUICK = ["--timing-only", "--no-trials"]


@pytest.fixture(scope="module")
def comparison(report):
    return report("compare", "strided", "--timing-only")


def test_it_shows_no_percentage_of_noise(reader, comparison):
    folder, result = comparison
    reader.open(folder)
    assert reader.charts_show_data()
    standings = result["summary"]["standings"]
    changes = reader.column("Variants", "Cycles vs reference-skip")
    for name, cell in zip(reader.column("Variants", "Variant"), changes, strict=True):
        assert cell.endswith("%") == standings[name]["reference-skip"]["cycles"]["significant"]


def test_each_layer_is_set_against_both_references(reader, comparison):
    folder, result = comparison
    reader.open(folder)
    reader.choose("Variant", "inflate")
    title = "Each layer against the baselines"
    cycles = {
        name: {layer["name"]: layer["cycles"] for layer in run["layers"]}
        for name, run in result["variants"].items()
    }
    for base in ("reference", "reference-skip"):
        shown = [
            int(cell.replace(",", "")) for cell in reader.column(title, f"Difference from {base}")
        ]
        names = reader.column(title, "Layer")
        assert shown == [cycles["inflate"][name] - cycles[base][name] for name in names]
    assert shown == sorted(shown, key=abs, reverse=True)


def test_another_variant_opens_unzoomed(reader, comparison):
    reader.open(comparison[0])
    reader.button("Timeline", "Zoom in").click()
    assert "Cycles=" in reader.driver.current_url
    reader.choose("Variant", "inflate")
    assert "Cycles=" not in reader.driver.current_url


def test_it_opens_with_the_question_the_advice_and_its_size(reader, comparison):
    folder, result = comparison
    reader.open(folder)
    assert "4 layers move their window further than it is wide" in reader.find(".question").text
    assert reader.find(".question").text.endswith("?")
    saving = 1 - result["variants"]["fused"]["cycles"] / result["variants"]["reference"]["cycles"]
    assert reader.find("h1").text.startswith("Rewrite them. That takes the same time as a chip")
    assert f"{100 * saving:.3g}% less time" in reader.find("h1").text
    assert "needs no slice unit" in reader.opening()
    assert [term.text for term in reader.find_all(".terms dt")] == list(result["variants"])


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["strided", "--lowering", "subsample"], "For speed, build the logic in."),
        (["strided", "--set", "slice.bytes_per_cycle=1"], "Remove the slice unit"),
        (["unet"], "Leave that logic out: unet runs as it is"),
    ],
)
def test_the_advice_follows_the_figures(reader, report, words, advice):
    reader.open(report("compare", *words, *QUICK)[0])
    assert reader.find("h1").text.startswith(advice)


@pytest.fixture(scope="module")
def mixed_needs(report):
    """With a DMA of one level, the first network needs a slice unit and the second does not."""
    settings = ["--lowering", "fused", "--set", "dma.descriptor_rank=1"]
    return report("compare", "strided", "resnet50", *settings, *QUICK)


@pytest.mark.parametrize("page", ["comparison", "mixed_needs"])
def test_each_term_is_explained_where_it_first_appears(reader, request, page):
    reader.open(request.getfixturevalue(page)[0])
    text = reader.find("main").text
    for term, explained in {
        "stride > kernel": "further than it is wide (stride > kernel",
        "lowering": "lowering (way to rewrite)",
        "fused": "fused, which drops the unused pixels",
        "slice": "slice unit (optional hardware",
        "reference-skip": "built to skip the unused pixels (reference-skip",
    }.items():
        assert text.index(term) == text.index(explained) + explained.index(term)


def test_a_set_gives_one_answer_on_the_slice_unit(reader, mixed_needs):
    folder, result = mixed_needs
    first, second = (each["needs"]["fused"]["slice_unit"] for each in result["comparisons"])
    assert (first["needed"], second["needed"]) == (True, False)
    reader.open(folder)
    assert reader.column("Workloads", "Workload") == ["strided", "resnet50", "Geometric mean"]
    loss = first["cycles_without"] / first["cycles_as_described"] - 1
    assert f"without one, strided takes {100 * loss:.3g}% more time." in reader.opening()
    assert reader.column("Area", "Has a slice unit") == ["no", "no", "yes"]
    reader.choose("Workload", "resnet50")
    assert reader.column("Variants", "Stride logic")[-1] == "none"
    needs, spared = (each.text for each in reader.find_all(".slice-unit"))
    assert "the chip needs a slice unit" in needs
    assert spared.startswith("The chip has its slice unit for the other workloads. resnet50 alone")


def test_the_unit_is_worth_what_it_saves_over_the_best_lowering_without_it(reader, report):
    folder, result = report("compare", "strided", "--set", "dma.descriptor_rank=1", "--timing-only")
    assert result["best_lowering"] == "fused"
    fused, sliced = (result["needs"][name]["slice_unit"] for name in ("fused", "slice"))
    assert sliced["cycles_without"] < fused["cycles_without"]
    reader.open(folder)
    loss = sliced["cycles_without"] / fused["cycles_as_described"] - 1
    assert f"strided takes {100 * loss:.3g}% more time even with another" in reader.opening()


def test_a_unit_that_helps_with_nothing_to_rewrite_is_explained(reader, report):
    settings = ["--lowering", "fused", "--set", "dma.descriptor_rank=1"]
    folder, result = report("compare", "mobilenet_v2", *settings, "--timing-only")
    assert result["needs"]["fused"]["slice_unit"]["needed"]
    reader.open(folder)
    assert "speeds other loads too: without one, mobilenet_v2 takes" in reader.opening()


def test_wrong_values_take_the_place_of_the_advice_and_stay_text(reader, report):
    folder, _ = report("compare", "strided", "--lowering", "fused", *QUICK)
    page = (folder / "report.html").read_text()
    page = page.replace('"outputs_match": null', '"outputs_match": false')
    page = page.replace('"mismatches": []', '"mismatches": ["fused: <b>x differs"]')
    (folder / "report.html").write_text(page)
    reader.open(folder)
    assert "the values do not match for strided" in reader.find("h1.failure").text
    assert reader.find("p.failure").text == "fused: <b>x differs"
    assert "best lowering" not in reader.opening()
