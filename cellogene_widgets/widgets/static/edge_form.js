// The form that adds an edge. It sends all its fields at once: separate widgets report their text
// with a delay, so a quick Enter could add a gene with half a name.

function render({ model, el }) {
  const list = `cg-genes-${Math.random().toString(36).slice(2)}`;
  el.innerHTML = `<form class="cg-edge-form" autocomplete="off">
    <input name="source" list="${list}" placeholder="Regulator" aria-label="Regulator">
    <select name="sign" aria-label="Sign">
      <option value="1">activates</option><option value="-1">represses</option><option value="0">unknown</option>
    </select>
    <input name="target" list="${list}" placeholder="Target" aria-label="Target">
    <button class="jupyter-button mod-primary">Add</button>
    <datalist id="${list}"></datalist>
  </form>`;
  const { source, sign, target } = el.firstChild.elements;
  const offer = () => el.querySelector("datalist").replaceChildren(...model.get("genes").map((gene) => new Option(gene)));
  el.firstChild.addEventListener("submit", (event) => {
    event.preventDefault();
    if (document.activeElement === source && source.value && !target.value) return target.focus();
    model.send([source.value, Number(sign.value), target.value]);
    source.value = target.value = "";
    source.focus();
  });
  model.on("msg:custom", (refused) => {
    if (!source.value && !target.value) [source.value, target.value] = refused;
  });
  model.on("change:genes", offer);
  offer();
}

export default { render };
