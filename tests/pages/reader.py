"""What a person does with a report."""

import base64
import subprocess

from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

# Axes and labels are grey, and the legend is outside the plot, so colour there is data. This gives
# the coloured share of a band of a chart's plot, between two heights in pixels.
COLOURED_SHARE = """
const [canvas, top, height] = arguments;
const { chartArea, currentDevicePixelRatio: ratio } = Chart.getChart(canvas);
const box = [chartArea.left, top ?? chartArea.top, chartArea.width, height ?? chartArea.height]
  .map((size) => Math.round(size * ratio));
const context = new OffscreenCanvas(box[2], box[3]).getContext("2d", { willReadFrequently: true });
context.drawImage(canvas, -box[0], -box[1]);
const { data } = context.getImageData(0, 0, box[2], box[3]);
let coloured = 0;
for (let i = 0; i < data.length; i += 4) {
  if (Math.abs(data[i] - data[i + 2]) > 60) coloured += data[i + 3] / 255;
}
return coloured / (box[2] * box[3]);
"""


class Reader:
    def __init__(self, driver):
        self.driver = driver

    def use_screen(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, folder):
        self.visit((folder / "report.html").as_uri())

    def visit(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def find(self, selector, root=None):
        return (root or self.driver).find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector, root=None):
        return (root or self.driver).find_elements(By.CSS_SELECTOR, selector)

    def section(self, title):
        return self.driver.find_element(By.XPATH, f'//section[h2="{title}"]')

    def control(self, label):
        return self.driver.find_element(By.XPATH, f'//label[normalize-space(text())="{label}"]/*')

    def choose(self, label, text):
        """By keyboard, since only that makes the driver raise a menu's input event."""
        menu = self.control(label)
        names = self.script("return [...arguments[0].options].map((o) => o.textContent)", menu)
        menu.send_keys(Keys.HOME + Keys.DOWN * names.index(text))
        assert self.chosen(label) == text

    def chosen(self, label):
        return Select(self.control(label)).first_selected_option.text

    def button(self, section, text):
        return self.section(section).find_element(By.XPATH, f'.//button[.="{text}"]')

    def column(self, section, title):
        """The cells under a title, in the section's first table."""
        return self.script(
            """const [table, title] = arguments;
            const place = [...table.rows[0].cells].findIndex((cell) => cell.textContent === title);
            return [...table.tBodies[0].rows].map((row) => row.cells[place].textContent);""",
            self.find("table", self.section(section)),
            title,
        )

    def coloured_share(self, canvas, top=None, height=None):
        return self.script(COLOURED_SHARE, canvas, top, height)

    def charts_show_data(self):
        charts = self.find_all("canvas")
        return charts and all(self.coloured_share(canvas) > 0 for canvas in charts)

    def opening(self):
        """The text before the first section."""
        return self.find("main").text.split(self.find("h2").text + "\n")[0]

    def printed_text(self, folder):
        paper = self.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
        (folder / "page.pdf").write_bytes(base64.b64decode(paper["data"]))
        command = ["pdftotext", "-layout", folder / "page.pdf", "-"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
