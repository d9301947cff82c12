// Shows HTML from Python, and sends back the data-action of the button or menu that is used.

function render({ model, el }) {
  const actions = () => [...el.querySelectorAll("[data-action]")];

  // Replacing the HTML must not cost the user their focus, scroll position or open sections.
  const draw = () => {
    const focused = el.contains(document.activeElement) && document.activeElement.dataset.action;
    const open = [...el.querySelectorAll("details")].map((details) => details.open);
    const scrolled = [...el.querySelectorAll(".cg-scroll")].map((box) => box.scrollTop);
    el.innerHTML = model.get("html");
    el.querySelectorAll("details").forEach((details, i) => (details.open = open[i]));
    el.querySelectorAll(".cg-scroll").forEach((box, i) => scrolled[i] && (box.scrollTop = scrolled[i]));
    if (focused) actions().find((each) => each.dataset.action === focused)?.focus({ preventScroll: true });
  };

  el.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (button) model.send(JSON.parse(button.dataset.action));
  });
  el.addEventListener("change", ({ target }) => {
    if (target.dataset.action) model.send([...JSON.parse(target.dataset.action), target.value]);
  });
  model.on("change:html", draw);
  model.on("msg:custom", draw); // a choice was refused
  draw();
}

export default { render };
