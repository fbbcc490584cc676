import shutil
import subprocess
import urllib.request
from datetime import date
from urllib.error import HTTPError

import pytest
from support.herd import HOSTILE, record, store

from pig_weight_ros.herd.database import reading, writing
from pig_weight_ros.herd.importing import store_weights
from pig_weight_ros.herd.page import render_page
from pig_weight_ros.herd.simulated import simulated_batch
from pig_weight_ros.herd.summaries import refresh
from pig_weight_ros.settings import HerdSettings


@pytest.fixture(scope="module")
def batch():
    weights = list(simulated_batch(date.today()))
    return [weight._replace(pen=HOSTILE[int(weight.pen[-1]) - 1]) for weight in weights]


@pytest.fixture(scope="module")
def address(batch, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "herd.db"
    with writing(path) as db:
        store_weights(db, batch)
        refresh(db, HerdSettings())
    command = ["pig-weight", "herd", "serve", "--db", path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs a browser: apt install chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize("width", [360, 1280], ids=["phone", "desk"])
def test_the_page_in_a_browser(browser, address, batch, width):
    page, asked = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    assert page.inner_text("#today b") == str(sum(w.day == batch[-1].day for w in batch))
    assert "Stalled growth 999000000010001" in page.inner_text("#alerts")
    assert "Not seen 999000000010002" in page.inner_text("#alerts")
    assert page.locator("#growth polyline").count() == 3
    assert page.locator("#distribution .bar").count() > 3
    assert page.locator("#shipping a").count() > 3

    kg = float(page.inner_text("#mean b").split()[0])
    page.get_by_role("link", name="lb", exact=True).click()
    assert float(page.inner_text("#mean b").split()[0]) == pytest.approx(kg * 2.2046, abs=0.2)
    for name in HOSTILE:
        page.get_by_label("Pen", exact=True).get_by_text(name).click()
        assert page.inner_text("h1") == name and page.inner_text("#mean b").endswith("lb")
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(url.startswith(address) for url in asked)


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("", {"data": b"x"}, 501),
        ("herd.db", {}, 404),
        ("?unit=stone", {}, 400),
        ("", {"headers": {"Host": "elsewhere.invalid"}}, 403),
    ],
)
def test_it_is_local_and_serves_nothing_else(address, path, options, status):
    assert address.startswith("http://127.0.0.1:")
    with pytest.raises(HTTPError) as refusal:
        urllib.request.urlopen(urllib.request.Request(address + path, **options))
    assert refusal.value.code == status


@pytest.mark.parametrize(
    ("events", "words"),
    [([], "No dated weights"), ([record(0, None)], "1 on 2026"), ([record(0)], "Not calibrated")],
)
def test_a_first_day_shows_what_there_is(db, events, words):
    store(db, events)
    with reading(db) as connection:
        assert words in render_page(connection, HerdSettings(), "kg", None, None)
        assert "No dated" in render_page(connection, HerdSettings(), "kg", "nowhere", "nobody")
