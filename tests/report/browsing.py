"""Using a report as its reader does."""

import contextlib
import json
import re

import numpy as np

PHONE = 390


@contextlib.contextmanager
def opened(browser, path, width=1360, motion="reduce"):
    """Fails on a script error, a request beyond the file itself, or a page wider than the screen."""
    context = browser.new_context(
        offline=True,
        viewport={"width": width, "height": 850},
        has_touch=width == PHONE,
        is_mobile=width == PHONE,
        reduced_motion=motion,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page, trouble = context.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_selector(".front .ring")
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    context.close()
    assert not trouble


def section_data(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text()).group(1))


def boxes(locator):
    """Left, top, right and bottom of each match, on the screen."""
    script = (
        "all => all.map(each => each.getBoundingClientRect()).map(r => [r.left, r.top, r.right, r.bottom])"
    )
    return np.array(locator.evaluate_all(script))


def centre(locator):
    return boxes(locator)[0].reshape(2, 2).mean(axis=0)


def show(locator):
    locator.evaluate("node => node.scrollIntoView({block: 'center'})")
    return locator


def marker(page, name):
    show(page.locator(".front .chart"))
    return page.locator(f".front .marker[data-name={json.dumps(name)}]")


def chosen(page):
    return page.locator(".details option:checked")


def table_names(page):
    return page.locator(".points tbody th").all_text_contents()


def touch(page, start, end):
    """Moves one finger or two from some places on the screen to others."""
    session = page.context.new_cdp_session(page)
    for step, fingers in enumerate(np.linspace(start, end, 6).tolist()):
        points = [{"x": x, "y": y} for x, y in fingers]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"The Tab key does not reach {selector}")
