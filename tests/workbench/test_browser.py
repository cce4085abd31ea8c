"""The whole loop in Chromium, against `claimloop open` in a process of its own."""

import json
import re
import signal
import subprocess
import sys

import pytest
import town
from playwright.sync_api import expect
from visitor import Visitor, logged, true_answer

PHONE = {"width": 360, "height": 740}
expect.set_options(timeout=180_000)


@pytest.fixture
def address(ready):
    command = [sys.executable, "-m", "claimloop", "open", ready, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture
def page(browser):
    """At phone width. No script may fail, no policy be broken, and nothing be asked of another host."""
    faults = []
    with browser.new_context(viewport=PHONE) as context:
        context.set_default_timeout(180_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request", lambda r: re.match(r"http://127\.0\.0\.1:|file:|data:", r.url) or faults.append(r.url)
        )
        yield page
    assert not faults


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def tab_to(page, words):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent").strip().startswith(words):
            return press(page, "Enter")
    pytest.fail(f"The keyboard does not reach '{words}'.")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def on_screen(page):
    return json.loads(page.locator("[name=key]").input_value())[0]


def test_from_reading_to_the_report_by_keyboard_alone_on_a_phone(ready, address, page):
    town.edit(ready, '[claims.buses]\ntext = "The buses are late."\n', "")
    town.edit(ready, '[measures.complaints]\nany = ["taxes", "buses"]\n', "")
    page.goto(address)
    tab_to(page, "Read")
    page.keyboard.press("/")
    page.keyboard.type("late")
    press(page, "Enter")
    assert page.locator("mark").count() and fits(page)
    page.keyboard.press("w")
    page.keyboard.type("The buses are late.")
    press(page, "Enter")
    expect(page.locator(".scored").first).to_contain_text(re.compile("bus", re.IGNORECASE))
    page.wait_for_load_state()
    assert fits(page)
    tab_to(page, "Save to study.toml")

    tab_to(page, "Answer")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("Ada")
    press(page, "Enter")
    page.locator(".question").wait_for()
    tab_to(page, "buses_late")
    page.locator(".question").wait_for()
    page.wait_for_load_state()
    first = on_screen(page)
    press(page, "u")
    press(page, "z")
    assert on_screen(page) == first and fits(page)
    expect(page.get_by_role("button", name="Yes")).to_be_in_viewport()
    while not page.locator("#finished").count():
        press(page, true_answer(on_screen(page), "buses")[0])

    tab_to(page, "Overview")
    expect(page.locator("#claim-buses_late")).to_contain_text(re.compile(r"\d documents"))
    expect(page.locator("#overview")).to_contain_text("The results are up to date.")
    assert town.query(ready, "SELECT state FROM claims WHERE claim = 'buses_late'").item() != "uncalibrated"
    assert fits(page)
    for section in ("diagnose", "teams", "audit"):
        page.goto(f"{address}/{section}/buses_late")
        expect(page.locator("h1")).to_have_text("The buses are late.")
        assert fits(page)
    tab_to(page, "50 answers")
    expect(page.locator("#count")).to_have_text("Audit question 1 of 50")
    page.get_by_role("button", name="Unsure").dblclick()
    expect(page.locator("#count")).to_have_text("Audit question 2 of 50")
    tab_to(page, "Report")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("The buses are late.")
    assert len(logged(ready, purpose="audit")) == 1


def test_a_packet_is_answered_offline_and_outlives_a_reload(app, ready, page, tmp_path):
    ada = Visitor(app, "Ada")
    packet = tmp_path / "packet.html"
    packet.write_bytes(ada.client.post("/teams/taxes/packet", data={"coder": "Cy", "size": 3}).content)
    page.goto(packet.as_uri())
    for key in "yuz":
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#count")).to_have_text("Question 2 of 3")
    assert fits(page)
    page.get_by_role("button", name="No").dblclick()
    page.keyboard.press("u")
    with page.expect_download() as download:
        page.keyboard.press("s")
    ada.post("/teams/taxes/merge", files={"file": download.value.path().read_bytes()})
    assert [entry.value for entry in logged(ready, coder="Cy")] == ["yes", "no", "unsure"]
