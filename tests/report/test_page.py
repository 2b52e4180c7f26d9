import re

import numpy as np
import pytest
from playwright.sync_api import expect

import rllib_pareto
from rllib_pareto.report.columns import decimals
from rllib_pareto.report.packing import pack_smooth
from rllib_pareto.report.page import write_report
from tests.helpers import DST
from tests.report.browsing import (
    PHONE,
    boxes,
    centre,
    chosen,
    marker,
    opened,
    section_data,
    show,
    table_names,
)
from tests.report.runs import logged, really_trained, validated


def test_the_copied_line_selects_the_clicked_point(browser, tmp_path, ray_session):
    really_trained(tmp_path / "it's a run \N{ROCKET}", "PQL", 5, env=DST)
    with opened(browser, write_report(tmp_path, tmp_path / "report.html")) as page:
        expect(page.locator(".headlines b")).to_have_text(["10", "1155", "10 of 10"])
        expect(page.locator(".protocol")).to_contain_text("treasure 0, time -25")
        assert page.locator(".action-maps img").evaluate("image => image.naturalWidth") > 0
        page.mouse.click(*centre(marker(page, "PQL, point 8")))
        expect(page.locator(".values dd")).to_have_text(["74", "-17"])
        buttons = page.locator(".snippet button")
        buttons.last.click()
        expect(buttons).to_have_text(["Copy Python", "Copied"])
        buttons.first.click()
        expect(buttons).to_have_text(["Copied", "Copy Shell"])
        scope = {"rllib_pareto": rllib_pareto}
        exec(page.evaluate("navigator.clipboard.readText()"), scope)
    assert rllib_pareto.evaluate(scope["agent"], episodes=1).points.tolist() == [[74, -17]]


@pytest.mark.parametrize("size", [1, 3, 5])
def test_names_stay_text_with_any_number_of_objectives(browser, tmp_path, size):
    markup = '</script><img src=x onerror="document.title=1"><a href="x">{{7*7}}</a>'
    names = [f"<b>{i}</b>" for i in range(size)]
    front = {1: [[1] * (size - 1) + [2], [2] + [1] * (size - 1)]}
    logged(tmp_path / "<i>A_0", front, [0] * size, names, env=markup, env_config={markup: markup})
    with opened(browser, write_report(tmp_path, tmp_path / "report.html", title=markup), PHONE) as page:
        assert page.title() == markup
        expect(page.locator("h2")).to_contain_text(markup)
        expect(page.locator(".values dt")).to_have_text(names)
        expect(page.locator(".points thead button")).to_have_text(names)
        for name in (*names, "<i>A"):
            expect(page.locator(".front")).to_contain_text(name)
        expect(page.locator("main img, main a, main i, .cards b")).to_have_count(0)
        expect(page.locator(".note")).to_contain_text("cannot be built")


def test_a_report_replaces_only_a_report(tmp_path):
    logged(tmp_path / "A_0", {1: [[1, 1]]})
    write_report(tmp_path, tmp_path / "report.html")
    assert "<h1>Second</h1>" in write_report(tmp_path, tmp_path / "report.html", "Second").read_text()
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(FileExistsError, match="not a report"):
        write_report(tmp_path, tmp_path / "notes.html")
    assert (tmp_path / "notes.html").read_text() == "mine"


def test_the_headline_is_picked_in_validation_and_says_what_scored_it(tmp_path):
    validated(tmp_path / "A_0", [[1, 5], [5, 1]], [[1, 1], [4, 1]], [7, 8], [30, 20])
    validated(tmp_path / "B_0", [[1, 1]], [[9, 9]], [9], [10])
    path = write_report(tmp_path, tmp_path / "report.html")
    assert re.findall("<p><b>(.*?)</b>", path.read_text()) == ["2", "4", "30"]
    assert "Scored on 40 fresh episodes." in path.read_text() and section_data(path)["first"] == 0


def test_a_discounted_known_front_is_drawn_beside_discounted_returns(tmp_path):
    logged(tmp_path / "A_0", {1: [[4, 4]]}, pareto={"discounted": [[2, 2]], "gamma": 0.5})
    path = write_report(tmp_path, tmp_path / "report.html", reference_front=[[2, 2]])
    assert [point["values"] for point in section_data(path)["points"]] == [[2, 2], [2, 2]]
    assert "Returns are discounted by 0.5" in path.read_text()


def test_an_outside_front_is_shown_and_cannot_be_chosen(browser, tmp_path):
    logged(tmp_path / "A_0", {1: [[1, 2]]})
    others = {"<b>theirs</b>": [[[9, 1]], [[8, 1]]]}
    with opened(browser, write_report(tmp_path, tmp_path / "report.html", others=others)) as page:
        expect(page.locator(".front .legend li")).to_have_text(["A", "<b>theirs</b>"])
        expect(page.locator(".learning .legend li")).to_have_text(["A", "<b>theirs</b>: 8.5"])
        expect(page.locator(".learning .across")).to_have_text(
            "env steps without those that picked policies →"
        )
        page.mouse.click(*centre(marker(page, "<b>theirs</b>, point 0")))
        expect(page.locator(".front .tooltip")).to_contain_text("a: 9")
        expect(page.locator(".values dd")).to_have_text(["1", "2"])


@pytest.mark.parametrize(
    ("seeds", "names"), [((7, 8), ["A seed 7", "A seed 8"]), ((7, 7), ["A trial 1", "A trial 2"])]
)
def test_points_of_different_trials_have_different_names(tmp_path, seeds, names):
    logged(tmp_path / "A_0", {1: [[1, 2]]}, seed=seeds[0])
    logged(tmp_path / "A_1", {1: [[2, 1]]}, seed=seeds[1])
    points = section_data(write_report(tmp_path, tmp_path / "report.html"))["points"]
    assert [point["name"] for point in points] == [f"{name}, point 0" for name in names]


def test_a_line_among_six_objectives_is_tapped_and_their_names_are_apart(browser, tmp_path):
    names = [f"objective {i}{' with a very long name' * i}" for i in range(6)]
    logged(tmp_path / "A_0", {1: [[1, 1, 1, 9, 9, 9], [5] * 6, [9, 9, 9, 1, 1, 1]]}, [0] * 6, names)
    with opened(browser, write_report(tmp_path, tmp_path / "report.html"), PHONE) as page:
        show(page.locator(".front .chart"))
        labels, (chart,) = boxes(page.locator(".front .name")), boxes(page.locator(".front .chart"))
        assert len(labels) == 6 and (labels[1:, 1] > labels[:-1, 3]).all() and labels[:, 2].max() <= chart[2]
        expect(chosen(page)).to_have_text("A, point 1")
        ((_, top, right, bottom),) = boxes(page.locator('.front .line[data-name="A, point 2"]'))
        page.touchscreen.tap(right, top + (bottom - top) / 10)  # halfway between the first two axes
        expect(chosen(page)).to_have_text("A, point 2")
        page.select_option(".form", "scatter")
        expect(page.locator(".front .chart .marker")).to_have_count(3)


def test_an_interval_far_below_a_known_front_can_be_read(browser, tmp_path):
    for seed in range(5):
        logged(tmp_path / f"A_{seed}", {10: [[5, 1]], 20: [[10 + seed, 1]]}, seed=seed)
    path = write_report(tmp_path, tmp_path / "report.html", reference_front=[[100, 10]])
    with opened(browser, path) as page:
        show(page.locator(".learning .chart"))
        ((x, top, _, bottom),) = boxes(page.locator(".learning .interval"))
        assert bottom - top > 80
        page.mouse.move(x, top + 5)
        # Student's t for four degrees of freedom is 2.776, and the standard error is the root of 0.5.
        expect(page.locator(".learning .tooltip")).to_contain_text("hypervolume: 12 ± 2")
        expect(page.locator(".learning .legend")).to_contain_text("known front: 1,000, far above")


def test_a_long_table_turns_to_the_chosen_point_and_sorts_gaps_last(browser, tmp_path):
    metrics = [{"cost": 100 - i} if i % 2 else {} for i in range(40)]
    errors = [[0.5, 2]] * 40
    logged(
        tmp_path / "A_0", {1: [[i, 40 - i] for i in range(40)]}, pareto={"metrics": metrics, "stderr": errors}
    )
    with opened(browser, write_report(tmp_path, tmp_path / "report.html")) as page:
        height = page.evaluate("document.body.scrollHeight")
        page.select_option(".details .choice", label="A, point 38")
        expect(page.locator(".points tr:has(:checked) > *")).to_have_text(
            ["A, point 38", "38 ± 0.5", "2 ± 2", "\N{EN DASH}"]
        )
        assert page.evaluate("document.body.scrollHeight") == height
        page.get_by_role("button", name="cost").click()
        page.click(".next")
        assert table_names(page)[3:7] == [f"A, point {row}" for row in (3, 1, 0, 2)]
        first, second = (centre(marker(page, f"A, point {row}")) for row in (0, 1))
        (bar,) = boxes(page.locator('.front .error-bar[data-name="A, point 0"]'))
        assert bar[2:] - bar[:2] == pytest.approx((second - first) * [1, 4], abs=0.5)


@pytest.mark.parametrize(
    ("values", "count"),
    [
        ([1, 124], 0),
        ([0.7, 23.700000762], 1),
        ([27.1234, 31.5678, 900], 2),
        ([0.012345, np.nan], 5),
        ([0], 0),
    ],
)
def test_a_column_has_sensible_decimals(values, count):
    assert decimals(np.array(values, float)) == count


def test_the_page_unpacks_the_numbers_that_were_packed(browser, tmp_path):
    numbers = np.random.default_rng(0).integers(-(10**8), 10**8, 50).tolist() + list(range(-9, 9)) + [0, 0]
    logged(tmp_path / "A_0", {1: [[1, 1]]})
    with opened(browser, write_report(tmp_path, tmp_path / "report.html")) as page:
        script = "async text => [...unpackSmooth(await inflate(text))]"
        assert page.evaluate(script, pack_smooth(np.array(numbers))) == numbers
