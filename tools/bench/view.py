"""The rate of a 1 kHz realtime run while headless Chromium shows it, and the server's cost."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from common import ARM, ENVIRONMENT, YOKE, run, show

SECONDS = 5
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
]


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def step_and_clock() -> tuple[int, float]:
    """The step number and when it was read, from the quickest of five dumps."""
    tries = []
    for _ in range(5):
        began = time.monotonic()
        step = int(json.loads(run([YOKE, "dump", "--json"]))["step"])
        ended = time.monotonic()
        tries.append((ended - began, step, (began + ended) / 2))
    return min(tries)[1:]


def watch(url: str, server: int) -> tuple[float, float]:
    """Steps a second, and the share of a core that the server takes."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 760, "height": 480})
        page.goto(url)
        page.wait_for_selector("#notice", state="hidden")
        (first, began), used = step_and_clock(), processor_seconds(server)
        time.sleep(SECONDS)
        last, ended = step_and_clock()
        used = processor_seconds(server) - used
    return (last - first) / (ended - began), used / (ended - began)


def measure() -> list[bool]:
    if not shutil.which("chromium"):
        print("view: left out, as it needs chromium; make test installs that")
        return []
    simulate = [str(YOKE), "run", str(ARM), "--mode", "realtime", "--quiet"]
    serve = [str(YOKE), "view", "--listen", "127.0.0.1:0", "--open=false"]
    with (
        subprocess.Popen(simulate, env=ENVIRONMENT) as simulation,
        subprocess.Popen(serve, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stderr
            rate, share = watch(server.stderr.readline().split()[-1], server.pid)
        finally:
            server.terminate()
            simulation.terminate()
    return [
        show("1 kHz with the page open: a step every", 1e3 / rate, "ms", 1.01),
        show("yoke view meanwhile, of one core", 100 * share, "%", 5),
    ]
