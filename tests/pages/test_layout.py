"""Every kind of chart, on a phone and on paper."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

# Draws each chart again, and gives its plot's size and the texts that overprint or are cut off.
# A box is in its text's own axes, so only texts at the same angle are compared.
CHARTS = """
return Object.values(Chart.instances).map((view) => {
  const { ctx, canvas, chartArea, currentDevicePixelRatio: ratio } = view;
  const [boxes, faults] = [[], []];
  ctx.fillText = (text, x, y) => {
    const size = ctx.measureText(text);
    const matrix = ctx.getTransform();
    const angle = Math.atan2(matrix.b, matrix.a) * 180 / Math.PI;
    const corners = [[x - size.actualBoundingBoxLeft, y - size.actualBoundingBoxAscent],
      [x + size.actualBoundingBoxRight, y + size.actualBoundingBoxDescent]]
      .map((corner) => matrix.transformPoint(new DOMPoint(...corner)));
    const isInside = (at, most) => at >= -ratio && at <= most + ratio;
    if (!corners.every(({ x, y }) => isInside(x, canvas.width) && isInside(y, canvas.height))) {
      faults.push(`${text} is cut off`);
    }
    const [from, to] = corners.map((at) => new DOMMatrix().rotate(-angle).transformPoint(at));
    for (const box of boxes.filter((other) => other.angle === angle)) {
      if (from.x < box.to.x && box.from.x < to.x && from.y < box.to.y && box.from.y < to.y) {
        faults.push(`${text} overprints ${box.text}`);
      }
    }
    if (text) boxes.push({ text, angle, from, to });
  };
  view.draw();
  delete ctx.fillText;
  return { name: canvas.ariaLabel, faults, width: chartArea.width, height: chartArea.height };
});
"""
# Writes a word in the first and the last corner of each chart and short table, and counts them.
MARK_CORNERS = """
const figures = [...document.querySelectorAll(".chart, .scroll")]
  .filter((figure) => figure.querySelectorAll("tbody tr").length <= 9
    && !figure.nextElementSibling?.textContent.includes("Show all"));
figures.forEach((figure, index) => {
  figure.style.position = "relative";
  for (const [word, corner] of [["FIRST", "top: 0; left: 0"], ["LAST", "bottom: 0; right: 0"]]) {
    figure.insertAdjacentHTML("beforeend",
      `<i style="position: absolute; font-size: 4px; ${corner}">${word}${index}X</i>`);
  }
});
return figures.length;
"""
QUICK = ["--timing-only", "--no-trials"]


@pytest.fixture(scope="module", params=["long names", "cores", "comparison", "sweep"])
def page(request, report, tmp_path_factory):
    if request.param == "long names":
        layers = [
            {"op": "Conv", "name": f"/stage{index}/block/residual/convolution/Conv", "kernel": 1}
            | {"filters": 4**index}
            for index in range(1, 6)
        ]
        file = tmp_path_factory.mktemp("network") / "net.yaml"
        file.write_text(json.dumps({"inputs": {"x": [1, 1, 16, 16]}, "layers": layers}))
        return report("run", file, *QUICK)[0]
    if request.param == "cores":
        return report("run", "resnet18", "--set", "system.cores=8", *QUICK)[0]
    if request.param == "comparison":
        return report("compare", "strided", *QUICK)[0]
    workloads = ["strided", "resnet18", "mobilenet_v2", "unet"]
    sweep = {"workloads": workloads, "trials": False, "axes": {"conv.rows": [8, 32]}}
    return report(sweep | {"goal": {"min_fps": 200}})[0]


def test_on_a_phone_no_label_overprints_and_no_plot_is_a_sliver(reader, page):
    reader.use_screen(360)
    reader.open(page)
    assert reader.script("return document.documentElement.scrollWidth") <= 360
    assert reader.charts_show_data()
    for chart in reader.script(CHARTS):
        assert chart["faults"] == [], chart
        assert chart["width"] >= 160, chart
        least = {"Pareto front": 240, "Roofline": 240, "Cycles by layer": 200}
        assert chart["height"] >= least.get(chart["name"], 40), chart


def test_on_a_phone_the_timelines_long_numbers_stay_apart(reader, report):
    reader.use_screen(360)
    reader.open(report("run", "resnet50", *QUICK)[0])
    for move in ("Reset", "Zoom in", "Zoom in"):
        reader.button("Timeline", move).click()
        assert [fault for chart in reader.script(CHARTS) for fault in chart["faults"]] == []


def test_on_paper_each_figure_is_whole_and_on_one_sheet(reader, page):
    reader.use_screen(360)  # The charts are then furthest from the shape that paper needs.
    reader.open(page)
    before = reader.script(CHARTS)
    count = reader.script(MARK_CORNERS)
    reader.printed_text(page)
    subprocess.run(["pdftohtml", "-xml", "-i", page / "page.pdf", page / "sheets"], check=True)
    sheets = ElementTree.parse(page / "sheets.xml").findall("page")
    texts = ["".join(sheet.itertext()) for sheet in sheets]
    for index in range(count):
        assert any(f"FIRST{index}X" in text and f"LAST{index}X" in text for text in texts), index
    for sheet in sheets:
        for item in sheet.iter("text"):
            for start, size in (("left", "width"), ("top", "height")):
                first = int(item.get(start))
                assert 0 < first <= first + int(item.get(size)) < int(sheet.get(size)), item.attrib
    assert reader.script(CHARTS) == before
