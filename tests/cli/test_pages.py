"""The pages of --html, as a parser and as Chromium read them."""

import html
import os
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from command_line import rings, run, write
from selenium import webdriver
from selenium.webdriver.common.by import By

MARKUP = "</title></script><i id='x' onclick=alert(1)>&amp;<!--" + "w" * 60
COMMANDS = {
    "tune": "tune data.csv -o model.mercer --gammas 0.5,2 --cs 1,10 --folds 2",
    "frontier": "frontier data.csv --budgets 5%,20% --ranks 8,24",
    "data": "inspect data.csv",
    "model": "inspect linear.mercer data.csv",
    "lab": "lab --experiment theorem1 --method subsample --trials 2",
}
OWN_TAGS = {
    *("html", "head", "meta", "title", "style", "script", "body", "main", "footer", "section"),
    *("h1", "h2", "p", "div", "figure", "figcaption", "details", "summary"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}
OWN_ATTRIBUTES = {
    *("lang", "charset", "http-equiv", "name", "content"),
    *("class", "scope", "tabindex", "open", "data-chart"),
}

# For each figure, the pixels of its plot that have a colour: the axes and their labels are grey.
COLOURED_PIXELS = """
return [...document.querySelectorAll("figure")].map((figure) => {
  const canvas = figure.querySelector(".plot canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const isColoured = (red, k) => data[k + 3] > 200 && Math.abs(red - data[k + 2]) > 60;
  return data.filter((red, k) => k % 4 === 0 && isColoured(red, k)).length;
});
"""


def write_page(name):
    text = rings(120).replace("east", f"east{MARKUP}").replace("zone", f"zone{MARKUP}")
    write("data.csv", text.replace("clay", f"clay{MARKUP}").replace("inner", f"inner{MARKUP}"))
    if name == "model":
        run("train", "data.csv", "-o", "linear.mercer", "--kernel", "linear")
    run(*COMMANDS[name].split(), "--html", "page.html")
    return Path("page.html").rename(f"{name}.html")


class Contents(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", ["tune", "frontier", "data", "model"])
def test_the_data_s_words_stay_text_and_nothing_is_linked(name):
    page = Contents(write_page(name))
    assert MARKUP in page.text
    assert page.tags <= OWN_TAGS
    assert page.attributes <= OWN_ATTRIBUTES


def test_the_lab_defines_every_symbol_that_its_page_uses():
    run("lab", "--method", "subsample", "--trials", 2, "--html", "lab.html")
    body = Path("lab.html").read_text(encoding="utf-8").split("<main>")[1].split("</main>")[0]
    terms = re.search("Symbols and terms(.*?)</section>", body, re.DOTALL)[1]
    defined = " ".join(re.findall("<th scope=row>([^<]*)", terms))

    def symbols(text):
        return set(re.findall("[α-ωΑ-Ω]|(?<![A-Za-z_])[b-zB-Z](?![A-Za-z_])", text))

    words = html.unescape(re.sub("<[^>]*>", " ", body))
    words = re.sub(r"'s\b|\de[-+]\d|\d s\b", "", words)  # These letters are no symbols.
    assert {"λ", "Δ", "d", "B"} <= symbols(words) <= symbols(defined)


@pytest.fixture
def browser():
    programs = shutil.which("chromium"), shutil.which("chromedriver")
    assert all(programs), "the tests need chromium and chromedriver on the PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    for flag in (
        "headless",
        "disable-gpu",
        "disable-dev-shm-usage",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium has none for root.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        yield driver


def test_on_a_phone_every_plot_is_drawn_and_nothing_is_wider_than_the_screen(browser):
    for name in ("data", "lab", "tune", "frontier"):
        browser.get(write_page(name).resolve().as_uri())
        assert browser.get_log("browser") == []
        pixels = browser.execute_script(COLOURED_PIXELS)
        assert min(pixels) > 50, name
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360, name
    assert browser.title.endswith(MARKUP)
    for button in browser.find_elements(By.CSS_SELECTOR, "figure:first-child .legend button")[:9]:
        browser.execute_script("arguments[0].click()", button)
    assert browser.execute_script(COLOURED_PIXELS)[0] < pixels[0] / 2
