// Makes menus and sliders usable by keyboard and screen reader, and a double click one click.

const CONTROLS = ".cg-part :is(select, input, textarea, [role=slider])";

// On a closed menu an arrow key would at once carry out the next entry, such as a download.
function openMenu(event) {
  const menu = event.target;
  if (!/^Arrow/.test(event.key) || !menu.matches(".cg-part select") || !menu.showPicker) return;
  if (menu.value && !menu.selectedOptions[0].text.endsWith("…")) return; // a setting, not a prompt
  event.preventDefault();
  menu.showPicker();
}

// By its second click, what lies under the pointer may be another row's button.
function clickOnce(event) {
  const button = event.detail > 1 && event.target.closest?.(".cg-part :is(button, tr[data-action])");
  if (button && !button.matches("[aria-pressed], .cg-repeats")) event.stopPropagation();
}

function name({ target }) {
  if (!target.matches(CONTROLS) || target.ariaLabel || target.closest("label")) return;
  const widget = target.closest(".jupyter-widgets");
  const label = widget.querySelector(".widget-label");
  const card = target.closest(".cg-part").querySelector("h3");
  const names = [label?.textContent.trim(), label?.title, widget.title, target.placeholder, card?.textContent, target.value];
  target.ariaLabel = names.find((each) => each && each !== "null"); // ipywidgets' word for no tooltip
}

export default {
  initialize() {
    const listeners = Object.entries({ keydown: openMenu, focusin: name, click: clickOnce });
    listeners.forEach((each) => addEventListener(...each, true));
    return () => listeners.forEach((each) => removeEventListener(...each, true));
  },
  render({ el }) {
    el.style.display = "none";
  },
};
