"""A running workbench with stand-in models, and how long its pages and the report take to come."""

import json
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import unescape
from http.cookiejar import CookieJar
from pathlib import Path
from time import perf_counter, sleep
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from playwright.sync_api import sync_playwright
from stand_in import environment

CLAIMLOOP = [sys.executable, "-m", "claimloop"]


class Visitor:
    def __init__(self, address: str) -> None:
        self._address = address
        self._browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def fetch(self, path: str, **form: str) -> tuple[str, float]:
        """The finished page, and the seconds until it came. A form is posted."""
        start, data = perf_counter(), urlencode(form).encode() if form else None
        response = self._browser.open(self._address + path, data)
        while response.status == 202:  # "one moment"
            sleep(0.02)
            response = self._browser.open(response.url)
        return response.read().decode(), perf_counter() - start

    def answer(self, path: str, page: str, truth: Callable[[str], bool]) -> tuple[str, float]:
        """Answer the question on `page`. `truth` is given the document's id."""
        fields = re.findall(r'name="(key|shown|request_id)" value="(.*?)"', page)[:3]
        form = {name: unescape(value) for name, value in fields}
        return self.fetch(path, **form, value="yes" if truth(json.loads(form["key"])[0]) else "no")


@contextmanager
def workbench(study: Path) -> Iterator[Visitor]:
    command = [*CLAIMLOOP, "open", str(study), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment()) as server:
        try:
            visitor = Visitor(server.stdout.readline().split()[-1].rstrip("/"))
            visitor.fetch("/name", coder="benchmark")
            visitor.fetch("/stop", so="that answers start no run")
            yield visitor
        finally:
            server.send_signal(signal.SIGINT)


def report_seconds(study: Path) -> float:
    """Until its chart is drawn, in a browser that is open already."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = perf_counter()
        page.goto((study / "results" / "report.html").resolve().as_uri())
        page.wait_for_selector("#explorer[aria-busy=false]")
        return perf_counter() - start
