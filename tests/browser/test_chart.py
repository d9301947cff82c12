"""A live chart's legend, hints and clicks. A plain box stands in for bqplot's axes."""

from cellogene_widgets.figures import axes, marks
from cellogene_widgets.figures.chart import Chart, Dots
from cellogene_widgets.widgets.framework.chart import ChartView

HOSTILE = "<img src=x onerror=alert(1)>"
PAGE = """<div class="cg-chart" style="position:absolute;left:0;top:100px">
<div class="bqplot"><div class="plotarea_background" style="width:200px;height:100px"></div></div>
<div id="notes"></div></div>"""
START = """async ([source, state]) => {
  const widget = await import(URL.createObjectURL(new Blob([source], {type: "text/javascript"})));
  window.sent = [];
  const model = {get: (name) => state[name], on() {}, send: (key) => sent.push(key)};
  window.stop = widget.default.render({model, el: notes});
}"""


def opened(browser, view):
    notes, page = view.children[-1], browser.new_page()
    page.set_content(f"<style>{notes._css}</style>{PAGE}")
    state = {name: getattr(notes, name) for name in ("targets", "legend", "caption")}
    page.evaluate(START, [notes._esm, state])
    return notes, page


def test_the_keyboard_reaches_every_key(browser):
    view, keys = ChartView(on_click=print), list("abcdef")
    grid = marks.cells([["#000000"] * 3] * 2, keys=keys, hints=keys)
    view.show(Chart(axes.columns("xyz"), axes.rows("uv"), [grid]))
    page = opened(browser, view)[1]
    presses = ["Tab", "ArrowRight", "ArrowDown", "ArrowDown", "ArrowLeft", "ArrowLeft"]
    for press, key in zip(presses, "abeedc", strict=True):
        page.keyboard.press(press)
        page.keyboard.press("Enter")
        assert page.text_content(".cg-chart-hint") == key
    page.keyboard.press("Space")
    assert page.evaluate("sent.map((key) => JSON.parse(key)).join('')") == "abeedcc"
    page.close()


def test_hints_are_text_and_a_click_reports_the_frontmost_key(browser):
    shapes = [
        marks.bars([0.5, 1], hints=[HOSTILE, ""], keys=["a", "b"], label=HOSTILE),
        Dots(0.5, 1, hints="dot", keys=[{"A": 1}]),
    ]
    clicked = []
    view = ChartView(on_click=clicked.append)
    view.show(Chart(axes.shares(), axes.rows(["a", "b"]), shapes, caption=HOSTILE))
    notes, page = opened(browser, view)
    for x, y, hint in [(50, 127, HOSTILE), (150, 127, ""), (150, 173, ""), (103, 173, "dot")]:
        page.mouse.click(x, y)
        assert page.text_content(".cg-chart-hint") == hint
    page.evaluate("stop()")
    page.mouse.click(50, 127)
    for message in page.evaluate("sent"):
        notes._handle_custom_msg(message, [])
    assert clicked == ["a", "b", {"A": 1}]
    assert (
        page.text_content(".cg-chart-legend") == page.text_content(".cg-chart-caption") == HOSTILE
    )
    assert page.locator("img").count() == 0
    page.close()
