// A chart's legend and caption, and the hints and clicks of the bqplot figures beside them.

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children); // strings stay text
  return made;
}

function entry([kind, text, colour, end]) {
  const sample = element("i", "");
  sample.style.background = colour;
  const parts = { title: [text], ramp: [text, sample, end] }[kind] ?? [sample, text];
  return element("span", `cg-chart-${kind}`, ...parts);
}

// The frontmost target under the pointer. Boxes are fractions of the axes, with pixels to spare.
function targetAt(view, targets, { target, clientX, clientY }) {
  const figures = [...view.querySelectorAll(".bqplot")];
  const at = figures.findIndex((figure) => figure.contains(target));
  const axes = figures[at]?.querySelector(".plotarea_background")?.getBoundingClientRect();
  if (!axes) return undefined;
  const [x, y] = [clientX - axes.left, axes.bottom - clientY];
  return targets[at]?.findLast(
    ([x0, y0, x1, y1, left, below, right, above]) =>
      x >= x0 * axes.width - left &&
      x <= x1 * axes.width + right &&
      y >= y0 * axes.height - below &&
      y <= y1 * axes.height + above,
  );
}

function render({ model, el }) {
  const [legend, caption, hint] = ["legend", "caption", "hint"].map((name) => element("div", `cg-chart-${name}`));
  el.classList.add("cg-chart-notes");
  el.append(legend, caption, hint);
  const draw = () => {
    legend.replaceChildren(...model.get("legend").map(entry));
    caption.textContent = model.get("caption");
  };
  model.on("change:legend", draw);
  model.on("change:caption", draw);
  draw();

  // The figures are no children of this widget, and may come later, so the document is listened to.
  let pointer = null;
  const under = (event) => {
    const view = el.closest(".cg-chart");
    const found = event && view?.contains(event.target) ? targetAt(view, model.get("targets"), event) : undefined;
    return { view, text: found?.[8] ?? "", key: found?.[9] ?? null };
  };
  const point = (event) => {
    pointer = event;
    const { view, text, key } = under(event);
    view?.classList.toggle("cg-chart-clickable", key !== null);
    if (hint.textContent !== text) hint.textContent = text;
    if (!text) return;
    const origin = el.getBoundingClientRect();
    const left = Math.max(0, Math.min(event.clientX - origin.left + 12, origin.width - hint.offsetWidth));
    Object.assign(hint.style, { left: `${left}px`, top: `${event.clientY - origin.top - hint.offsetHeight - 8}px` });
  };
  const click = (event) => {
    const { key } = under(event);
    if (key !== null) model.send(key);
  };
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  document.addEventListener("pointermove", point, options);
  document.addEventListener("click", click, options);
  model.on("change:targets", () => point(pointer));
  return () => listening.abort();
}

export default { render };
