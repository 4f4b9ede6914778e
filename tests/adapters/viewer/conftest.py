"""One headless Chromium for all the tests, and a page of it for each."""

import io
import re
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from harness import YOKE, wait_until

PATIENCE_SECONDS = 90  # WebGL is drawn in software
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        assert path, "these tests need chromium on PATH"
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def serve(yoke):
    """serve(*flags) starts `yoke view` or a viewed replay, and returns the URL that it prints."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "YOKE_ROS_TOKEN"):
        yoke.environment.pop(name, None)

    def start(*flags, replay=None):
        if replay:
            yoke.view = yoke.spawn(YOKE, "replay", replay, "--view", "--name", yoke.name, *flags)
        else:
            yoke.view = yoke.spawn(YOKE, "view", *(flags or ("--listen", "127.0.0.1:0")))
        line = yoke.view.stderr.readline()
        found = re.search(r"http://\S+", line)
        assert found, line
        return found[0]

    return start


class View:
    def __init__(self, page, serve):
        self.page, self.serve = page, serve

    def __call__(self, selector):
        return self.page.locator(selector)

    def open(self, *flags, query="", **options):
        self.url = self.serve(*flags, **options)
        self.page.goto(self.url + query)
        expect(self("#notice")).to_be_hidden()

    def slider(self, joint):
        return self.page.get_by_role("slider", name=joint, exact=True)

    def slide(self, joint, value):
        move = "(input, value) => { input.value = value; input.dispatchEvent(new Event('input')) }"
        self.slider(joint).evaluate(move, value)

    def enter(self, selector, text):
        self(selector).fill(text)
        self(selector).press("Enter")

    def pixels(self, selector, wanted):
        """Where on screen the element has colours for which wanted(r, g, b) holds."""
        shot = self.page.screenshot(clip=self(selector).bounding_box())
        image = Image.open(io.BytesIO(shot)).convert("RGB")
        data = image.load()
        places = ((x, y) for x in range(image.width) for y in range(image.height))
        return [place for place in places if wanted(*data[place])]

    def until(self, wanted, condition=bool, selector="#scene"):
        """Returns those places, once the condition holds for them."""
        return wait_until(
            lambda: condition(found := self.pixels(selector, wanted)) and [found], PATIENCE_SECONDS
        )[0]


@pytest.fixture
def view(browser, serve):
    page = browser.new_page(viewport={"width": 760, "height": 600}, has_touch=True)
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    view = View(page, serve)
    yield view
    page.close()
    assert not errors
    assert all(url.startswith((view.url, "data:")) for url in requests)
