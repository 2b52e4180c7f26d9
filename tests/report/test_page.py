import contextlib
import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import rllib_pareto
from rllib_pareto.report.page import write_report
from rllib_pareto.traffic.baselines import evaluate_controllers, tune_controllers
from tests.helpers import DST
from tests.report.runs import SHORT_TRAFFIC, logged, really_trained, validated

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@contextlib.contextmanager
def opened(browser, path, width=1360):
    """Fails on any script error, and on any request beyond the file itself."""
    context = browser.new_context(
        offline=True,
        viewport={"width": width, "height": 900},
        permissions=["clipboard-read", "clipboard-write"],
    )
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    context.close()
    assert not trouble


def click(page, trace, point):
    page.evaluate(
        "Plotly.Plots.resize(document.querySelector('.front')).then(() => null)"
    )  # points move until then
    box = page.locator(".front .scatterlayer .trace").nth(trace).locator(".point").nth(point).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
    page.wait_for_selector(".hovertext")
    page.mouse.down()
    page.mouse.up()


def test_the_copied_line_selects_the_clicked_point(browser, tmp_path, ray_session):
    really_trained(tmp_path / "it's a run \N{ROCKET}", "PQL", 5, env=DST)
    with opened(browser, write_report(tmp_path, tmp_path / "report.html")) as page:
        expect(page.locator(".headlines b")).to_have_text(["10", "1155", "10 of 10"])
        expect(page.locator(".protocol")).to_contain_text("treasure 0, time -25")
        assert page.locator(".action-maps img").evaluate("image => image.naturalWidth") > 0
        click(page, 1, 8)
        expect(page.locator(".values dd")).to_have_text(["74", "-17"])
        page.click(".python button")
        expect(page.locator(".python button")).to_have_text("Copied")
        scope = {"rllib_pareto": rllib_pareto}
        exec(page.evaluate("navigator.clipboard.readText()"), scope)
    assert rllib_pareto.evaluate(scope["agent"], episodes=1).points.tolist() == [[74, -17]]


def test_a_traffic_point_plays_its_own_controller(browser, tmp_path, ray_session):
    really_trained(tmp_path, "PDQN", **SHORT_TRAFFIC)
    task = rllib_pareto.make_env("CityFlowSingle", SHORT_TRAFFIC["env_config"] | {"evaluation": True}).task
    tuned = tune_controllers(task, ["max_pressure"])
    frames = task.record()
    evaluate_controllers(task, tuned, episodes=1)
    (frame,) = (each for each in frames if each.time == 250)
    with opened(browser, write_report(tmp_path, tmp_path / "report.html")) as page:
        status, canvas = page.locator(".status"), page.locator("canvas")
        expect(status).to_contain_text("standing")
        expect(status).not_to_have_text(status.inner_text())  # it is playing
        page.click(".play")
        page.locator(".seek").fill("200")  # the clip starts at 50 s
        learned = canvas.screenshot()
        page.select_option(".choice", label="max_pressure")
        expect(status).to_contain_text(f"250 s: {(frame.speeds < 0.1).sum()} of {len(frame.speeds)} standing")
        expect(page.locator(".python")).to_be_hidden()
        assert canvas.screenshot() != learned
        expect(page.locator(".protocol")).to_contain_text("never trained on")
        expect(page.locator(".values dt").first).to_have_text("mean_queue_ns")
        expect(page.locator(".fronts")).to_contain_text("mean_queue_ew (vehicles)")


@pytest.mark.parametrize(("size", "charts"), [(3, 3), (5, 1)])
def test_names_stay_text_with_any_number_of_objectives(browser, tmp_path, size, charts):
    markup = '</script><img src=x onerror="document.title=1"><a href="x">{{7*7}}</a>'
    names = [f"<b>{i}</b>" for i in range(size)]
    front = {1: [[1] * (size - 1) + [2], [2] + [1] * (size - 1)]}
    logged(tmp_path / "<i>A_0", front, [0] * size, names, env=markup, env_config={markup: markup})
    with opened(browser, write_report(tmp_path, tmp_path / "report.html", title=markup), width=420) as page:
        assert page.title() == markup
        expect(page.locator("h2")).to_contain_text(markup)
        expect(page.locator(".front")).to_have_count(charts)
        expect(page.locator(".values dt")).to_have_text(names)
        for name in (*names, "<i>A"):
            expect(page.locator(".fronts")).to_contain_text(name)
        expect(page.locator("main img, main a, main i")).to_have_count(0)
        expect(page.locator(".note")).to_contain_text("cannot be built")


def test_a_report_replaces_only_a_report(tmp_path):
    logged(tmp_path / "A_0", {1: [[1, 1]]})
    write_report(tmp_path, tmp_path / "report.html")
    assert "<h1>Second</h1>" in write_report(tmp_path, tmp_path / "report.html", "Second").read_text()
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(FileExistsError, match="not a report"):
        write_report(tmp_path, tmp_path / "notes.html")
    assert (tmp_path / "notes.html").read_text() == "mine"


def section_data(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page).group(1))


def test_the_headline_is_picked_in_validation_and_says_what_scored_it(tmp_path):
    validated(tmp_path / "A_0", [[1, 5], [5, 1]], [[1, 1], [4, 1]], [7, 8], [30, 20])
    validated(tmp_path / "B_0", [[1, 1]], [[9, 9]], [9], [10])
    page = write_report(tmp_path, tmp_path / "report.html").read_text()
    assert re.findall("<p><b>(.*?)</b>", page) == ["2", "4", "30"]
    assert "Scored on 40 fresh episodes." in page and section_data(page)["first"] == 0


def test_a_discounted_known_front_is_drawn_beside_discounted_returns(tmp_path):
    logged(tmp_path / "A_0", {1: [[4, 4]]}, pareto={"discounted": [[2, 2]], "gamma": 0.5})
    page = write_report(tmp_path, tmp_path / "report.html", reference_front=[[2, 2]]).read_text()
    assert [trace["x"] for trace in section_data(page)["fronts"][0]["data"]] == [[2], [2]]
    assert "Returns are discounted by 0.5" in page


def test_an_outside_front_is_shown_and_cannot_be_chosen(browser, tmp_path):
    logged(tmp_path / "A_0", {1: [[1, 2]]})
    others = {"<b>theirs</b>": [[[9, 1]], [[8, 1]]]}
    with opened(browser, write_report(tmp_path, tmp_path / "report.html", others=others)) as page:
        expect(page.locator(".front .legendtext")).to_have_text(["A", "<b>theirs</b>"])
        expect(page.locator(".curves .legendtext")).to_have_text(["A", "<b>theirs</b>"])
        expect(page.locator(".curves .xtitle")).to_have_text("env steps without those that picked policies")
        click(page, 1, 0)
        expect(page.locator(".hovertext")).to_contain_text("a: 9")
        expect(page.locator(".values dd")).to_have_text(["1", "2"])
