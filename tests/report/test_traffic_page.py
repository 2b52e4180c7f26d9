import re
import shutil
from typing import NamedTuple

import numpy as np
import pytest
from playwright.sync_api import expect

import rllib_pareto
from rllib_pareto.report import replays, traffic
from rllib_pareto.report.page import write_report
from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import (
    best_controller,
    evaluate_controllers,
    rank_controllers,
    run_episode,
)
from tests.report.browsing import (
    PHONE,
    boxes,
    centre,
    chosen,
    marker,
    opened,
    section_data,
    show,
    tab_to,
    table_names,
    touch,
)
from tests.report.runs import SHORT_TRAFFIC, really_trained

TOWN = {
    "scenario": {"rows": 2, "columns": 2},
    "episode_seconds": 400,
    "objectives": ["delay", "stops", "max_wait"],
}
# Where the first canvas has the blue ring around its junction: left, top, right and bottom on the screen.
RING = """canvas => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const [xs, ys, { left, top }] = [[], [], canvas.getBoundingClientRect()];
  for (let i = 0; i < data.length; i += 4) {
    if (data[i] !== 0 || data[i + 1] !== 0x72 || data[i + 2] !== 0xb2) continue;
    xs.push(left + ((i / 4) % width));
    ys.push(top + Math.floor(i / 4 / width));
  }
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}"""


class Town(NamedTuple):
    trial: object
    report: object
    values: dict  # by point and column, in the page's order


@pytest.fixture(scope="module")
def town(tmp_path_factory, ray_session):
    folder = tmp_path_factory.mktemp("town")
    search = {"search_pairs": 2, "search_policies": 7, "min_sample_timesteps_per_iteration": 9_000}
    trial = really_trained(folder, "ParetoES", env="CityFlow", env_config=TOWN, front_episodes=3, **search)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replays, "_MOST_POSES", 15_000)  # so that its clips are cut short, as a city's are
        report = write_report(folder, folder / "report.html", replays=2)
    data = section_data(report)
    names = [column["name"] for column in data["columns"]]
    return Town(
        trial,
        report,
        {each["name"]: dict(zip(names, each["values"], strict=True)) for each in data["points"]},
    )


def ring(page):
    """The middle and the width of the ring around the replay's junction."""
    expect(page.locator(".status").first).to_contain_text("standing")
    corners = np.reshape(page.locator("canvas").first.evaluate(RING), (2, 2))
    return corners.mean(axis=0), np.ptp(corners[:, 0])


def shown_figure(page):
    return float(page.locator(".values dd").first.inner_text().split()[0])


def test_name_and_figures_agree_after_going_back(browser, town, tmp_path):
    (other := tmp_path / "other.html").write_text("elsewhere")
    with opened(browser, town.report) as page:
        page.select_option(".details .choice", label="max_pressure")
        page.goto(other.as_uri())
        page.go_back()
        expect(page.locator(".choice option:checked")).to_have_text(["max_pressure"] * 2)
        expect(page.locator(".points tr:has(:checked) th")).to_have_text("max_pressure")
        assert shown_figure(page) == pytest.approx(town.values["max_pressure"]["mean_delay"], abs=0.01)


def test_the_learned_front_fills_the_chart_and_a_far_rule_comes_into_view(browser, town):
    with opened(browser, town.report) as page:
        learned = page.locator(".front .chart .marker.learned")

        def share_filled():
            points, (frame,) = boxes(learned), boxes(page.locator(".front .frame"))
            return np.ptp(points[:, :2], axis=0) / (frame[2:] - frame[:2])

        assert learned.count() > 2 and share_filled().min() > 0.33
        expect(marker(page, "random")).to_have_class(re.compile("beyond"))
        layout = boxes(page.locator(".card, .chart"))
        page.mouse.click(*centre(marker(page, "random")))
        expect(chosen(page)).to_have_text("random")
        expect(marker(page, "random")).not_to_have_class(re.compile("beyond"))
        assert centre(page.locator(".front .ring")) == pytest.approx(centre(marker(page, "random")), abs=1)
        assert (boxes(page.locator(".card, .chart")) == layout).all()
        assert share_filled().min() < 0.33
        page.click(".front .zoom-home")
        assert share_filled().min() > 0.33


def test_the_table_finds_the_fewest_stops_under_a_bound_by_touch(browser, town):
    limit = np.median([each["longest_wait"] for each in town.values.values()])
    within = [name for name, each in town.values.items() if each["longest_wait"] <= limit]
    within.sort(key=lambda name: town.values[name]["stops_per_trip"])
    assert 2 < len(within) < len(town.values)
    with opened(browser, town.report, PHONE) as page:
        expect(page.locator(".points .scroll")).to_have_class(re.compile("has-more"))
        page.get_by_label("Column to bound").select_option(label="longest_wait (s)")
        page.get_by_label("Limit").fill(str(limit))
        page.get_by_role("button", name="stops_per_trip").tap()
        assert [name.removesuffix(" (no replay)") for name in table_names(page)] == within
        page.locator(".points tbody td").first.tap()
        expect(chosen(page)).to_contain_text(within[0])
        page.click(".front .zoom-all")
        expect(page.locator(".front .marker.excluded")).to_have_count(len(town.values) - len(within))
        page.get_by_label("Remove this bound").tap()
        expect(page.locator(".count")).to_contain_text(f"{len(town.values)} in all")


def test_axes_are_picked_from_plain_units_with_sensible_digits(browser, town):
    with opened(browser, town.report) as page:
        titles = ["mean_delay (s)", "stops_per_trip", "longest_wait (s)"]
        assert page.locator(".x-axis option").all_text_contents()[:3] == [
            f"{x}, less is better" for x in titles
        ]
        page.select_option(".x-axis", label="fuel (l)")
        page.select_option(".y-axis", label="travel_time (s)")
        page.click(".front .zoom-all")
        pixels = np.array([centre(marker(page, name)) for name in town.values])
        for axis, (column, sign) in enumerate([("fuel", 1), ("travel_time", -1)]):
            values = [each[column] for each in town.values.values()]
            assert np.corrcoef(pixels[:, axis], values)[0, 1] == pytest.approx(sign, abs=1e-4)
        assert not re.search(r"\.\d{6}", page.inner_text("main"))
        assert not re.search(r"-\d", page.inner_text(".values") + page.inner_text(".points table"))


def test_controllers_are_replayed_side_by_side_at_the_same_moment(browser, town):
    task = SignalControl(TOWN | {"evaluation": True})
    (best, best_rule), *_ = rules = list(rank_controllers(task).items())
    frames = task.record()
    with opened(browser, town.report) as page:
        last = int(page.get_attribute(".seek", "max"))
        assert 80 < last < 350
        page.locator(".seek").fill(str(last))
        page.select_option(".pane .choice", label="random")
        expect(page.locator(".rival option:checked")).to_have_text(best)
        for status, rule in zip(
            page.locator(".status").all(), (dict(rules)["random"], best_rule), strict=True
        ):
            frames.clear()
            run_episode(task, rule)
            (speeds,) = (frame.speeds for frame in frames if frame.time == last)
            expect(status).to_have_text(f"{(speeds < 0.1).sum()} of {len(speeds)} standing")
        expect(page.locator(".clock")).to_have_text(f"{last} s")

        # The best rule's last junction, where each left turn has a lane of its own. The clip starts at 50 s.
        page.select_option(".junction", label="intersection_2_2")
        lane = task.network.lane_ids.index("road_1_2_0_0")
        bars = page.locator(".timing").last.locator(".movement:text-is('from W, left') + .track rect")
        runs = bars.evaluate_all("bars => bars.map(bar => [bar.x.baseVal.value, bar.width.baseVal.value])")
        drawn = [51 + start + step for start, length in runs for step in range(length)]
        assert drawn and drawn == [each.time for each in frames if each.green[lane] and 50 < each.time <= 350]


def test_a_point_without_a_replay_is_marked_beforehand(browser, town):
    with opened(browser, town.report) as page:
        lacking = page.locator(".details option", has_text="(no replay)").all_text_contents()
        assert len(lacking) == sum(name.startswith("ParetoES") for name in town.values) - 2 > 0
        expect(page.locator(".front .chart .marker.hollow")).to_have_count(len(lacking))
        page.select_option(".details .choice", label=lacking[0])
        expect(page.locator(".status").first).to_be_empty()
        expect(page.locator("[data-kind=ONNX] code")).to_contain_text(re.compile(r"--index \d+ --onnx"))


def test_the_replay_zooms_about_the_pointer_and_a_plain_wheel_scrolls(browser, town):
    with opened(browser, town.report) as page:
        show(page.locator("canvas").first)
        place, size = ring(page)
        page.mouse.move(*place)
        page.keyboard.down("Control")
        page.mouse.wheel(0, -100)
        page.keyboard.up("Control")
        page.wait_for_function(
            f"size => (r => r[2] - r[0])(({RING})(document.querySelector('canvas'))) > size", arg=1.3 * size
        )
        assert ring(page)[0] == pytest.approx(place, abs=2)
        page.mouse.down()
        page.mouse.move(place[0] + 40, place[1] - 30, steps=3)
        page.mouse.up()
        assert ring(page)[0] == pytest.approx(np.add(place, [40, -30]), abs=2)
        page.click(".replay .zoom-home")
        page.click(".replay .zoom-in")
        assert ring(page)[1] == pytest.approx(1.5 * size, abs=3)
        for surface in ("canvas", ".front .chart"):
            page.mouse.move(*centre(show(page.locator(surface).first)))
            top = page.evaluate("scrollY")
            page.mouse.wheel(0, 100)
            page.wait_for_function("top => scrollY > top", arg=top)


def test_two_fingers_zoom_and_one_scrolls_the_page(browser, town):
    def pinch(place):
        touch(page, place + np.array([[-20, 0], [20, 0]]), place + np.array([[-30, 0], [30, 0]]))

    with opened(browser, town.report, PHONE) as page:
        name = chosen(page).inner_text()
        place = centre(marker(page, name))
        ticks = page.locator(".front .tick").all_text_contents()
        pinch(place)
        assert centre(marker(page, name)) == pytest.approx(place, abs=8)
        assert page.locator(".front .tick").all_text_contents() != ticks

        show(page.locator("canvas").first)
        place, size = ring(page)
        pinch(place)
        assert [*ring(page)[0], ring(page)[1]] == pytest.approx([*place, 1.5 * size], abs=3)
        page.locator(".replay .zoom-home").tap()
        page.locator("canvas").first.tap(position={"x": 330, "y": 20})
        expect(page.locator(".timing small")).to_have_text(["Lights of intersection_2_2"] * 2)
        page.locator(".track").first.tap(position={"x": 20, "y": 5})
        expect(page.locator(".clock")).not_to_have_text("51 s")

        for surface in ("canvas", ".front .chart"):
            place = centre(show(page.locator(surface).first))
            top = page.evaluate("scrollY")
            touch(page, [place], [np.add(place, [0, -60])])
            page.wait_for_function("top => scrollY > top", arg=top)


def test_every_part_works_by_keyboard_alone(browser, town):
    with opened(browser, town.report, PHONE) as page:
        press, first = page.keyboard.press, chosen(page).inner_text()
        tab_to(page, ".front .zoom-all")
        press("Enter")
        expect(page.locator(".front .chart .beyond")).to_have_count(0)
        tab_to(page, ".front .chart")
        press("ArrowRight")
        expect(chosen(page)).not_to_have_text(first)
        expect(page.locator(".front .tooltip")).to_contain_text(chosen(page).inner_text())
        press("ArrowLeft")
        expect(chosen(page)).to_have_text(first)
        tab_to(page, "[data-kind=Shell] button")
        press("Enter")
        expect(page.locator("[data-kind=Shell] button")).to_have_text("Copied")
        tab_to(page, ".bound input")
        page.keyboard.type(str(town.values["random"]["mean_delay"] - 0.01))
        assert "random" not in table_names(page)
        tab_to(page, ".points thead button")
        press("Enter")
        tab_to(page, ".points tbody input")
        place = table_names(page).index(first)
        press("ArrowDown")
        expect(chosen(page)).to_have_text(table_names(page)[place + 1])
        press("ArrowUp")
        tab_to(page, "canvas")
        _, size = ring(page)
        press("+")
        assert ring(page)[1] > size
        press("0")
        place, _ = ring(page)
        press("ArrowLeft")
        assert ring(page)[0][0] > place[0] + 20
        tab_to(page, ".seek")
        press("ArrowRight")
        expect(page.locator(".clock")).to_have_text("52 s")
        tab_to(page, ".learning .chart")
        press("ArrowRight")
        expect(page.locator(".learning .tooltip")).to_contain_text("hypervolume")


def test_the_headline_sets_the_picked_point_beside_the_picked_rule_on_new_traffic(town):
    policy = rllib_pareto.load_policy(town.trial / "checkpoint_000000")
    row = int(policy.front.validation.metrics["travel_time"].argmin())
    ours = rllib_pareto.evaluate(policy.select(index=row), episodes=10).metrics[0]["travel_time"]
    name, rule = best_controller(TOWN)
    theirs = evaluate_controllers(TOWN, {name: rule}, episodes=10).metrics[0]["travel_time"]
    assert (
        f"{name}, the best tuned rule. A trip takes {ours:.1f} s under ParetoES, point {row} "
        f"and {theirs:.1f} s under the rule, on the same 10 episodes of fresh traffic, which picked neither."
    ) in town.report.read_text()


@pytest.mark.parametrize(
    ("flows", "words"),
    [
        ({}, "also picked both"),
        ({"evaluation_flows": {"seed": 5}}, "picked neither$"),
        ({"validation_flows": {"seed": 5}}, "picked neither, but was trained on"),
    ],
)
def test_the_headline_owns_up_to_traffic_that_picked_or_trained(flows, words):
    task = SignalControl(TOWN | {"protocol": "thesis"} | flows)
    assert re.search(words, traffic.scoring_traffic(task, is_picking_unknown=False))


def test_a_report_without_rules_compares_two_learned_points(browser, town, tmp_path):
    shutil.copytree(town.trial, tmp_path / "ParetoES_0")
    with opened(browser, write_report(tmp_path, tmp_path / "report.html", replays=2, rules=False)) as page:
        assert all(name.startswith("ParetoES") for name in table_names(page))
        expect(page.locator(".verdict")).to_have_count(0)
        expect(page.locator(".status")).to_contain_text(["standing"] * 2)
        assert len(set(page.locator(".pane option:checked").all_text_contents())) == 2


def test_a_network_plays_its_own_controller_and_waits_while_the_slider_is_held(
    browser, tmp_path, ray_session
):
    really_trained(tmp_path, "PDQN", **SHORT_TRAFFIC)
    task = rllib_pareto.make_env("CityFlowSingle", SHORT_TRAFFIC["env_config"] | {"evaluation": True}).task
    rule = rank_controllers(task)["max_pressure"]
    frames = task.record()
    run_episode(task, rule)
    (frame,) = (each for each in frames if each.time == 250)
    with opened(browser, write_report(tmp_path, tmp_path / "report.html"), motion="no-preference") as page:
        clock, canvas = show(page.locator(".clock")), page.locator("canvas").first
        expect(clock).not_to_have_text(clock.inner_text())  # it is playing
        page.locator(".seek").hover()
        page.mouse.down()
        held = clock.inner_text()
        page.wait_for_timeout(400)  # three seconds of the replay
        assert clock.inner_text() == held
        page.mouse.up()
        expect(clock).not_to_have_text(held)
        page.click(".play")
        page.locator(".seek").fill("250")
        learned = canvas.screenshot()
        page.select_option(".details .choice", label="max_pressure")
        standing = f"{(frame.speeds < 0.1).sum()} of {len(frame.speeds)} standing"
        expect(page.locator(".timing h4").first).to_contain_text("max_pressure")
        expect(page.locator(".status").first).to_have_text(standing)
        expect(page.locator("[data-kind=Python] button")).to_be_disabled()
        assert canvas.screenshot() != learned
        expect(page.locator(".protocol")).to_contain_text("never trained on")
        expect(page.locator(".values dt").first).to_have_text("mean_queue_ns (vehicles)")
        expect(page.locator(".y-axis option:checked")).to_contain_text("mean_queue_ew (vehicles)")
