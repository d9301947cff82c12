// Draws a lattice of cells, asks for the next frame when one is drawn, and reports the brush.

const FRAME_MS = 30;
const AWAY_MS = 600000; // after this long without input, pause, so that the kernel can idle

const bytes = (view, Kind) => new Kind(view.buffer, view.byteOffset, view.byteLength);

function render({ model, el }) {
  const add = (parent, name, properties) => parent.appendChild(Object.assign(document.createElement(name), properties));
  const square = add(el, "div", { className: "cg-lattice", role: "img", ariaLabel: "The cells, coloured by type" });
  const [cells, outline] = [add(square, "canvas"), add(square, "canvas", { width: 768, height: 768 })];
  const status = add(el, "p", { className: "cg-help" });
  const rgba = model.get("palette").flatMap((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)).concat(255));
  const palette = new Uint32Array(Uint8Array.from(rgba).buffer);

  const drawCells = () => {
    const types = bytes(model.get("cells"), Uint8Array);
    const side = Math.sqrt(types.length);
    if (!side) return;
    if (cells.width !== side || cells.height !== side) cells.width = cells.height = side;
    const image = new ImageData(side, side);
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < types.length; i++) pixels[i] = palette[types[i]];
    cells.getContext("2d").putImageData(image, 0, 0);
  };
  // A white line bounds the cells that are pushed ON, and a black one those pushed off.
  const drawSignal = () => {
    const psi = bytes(model.get("signal"), Int8Array);
    const [side, pen] = [Math.sqrt(psi.length), outline.getContext("2d")];
    const size = outline.width / side;
    pen.clearRect(0, 0, outline.width, outline.height);
    psi.forEach((value, i) => {
      if (!value) return;
      const [x, y] = [i % side, Math.floor(i / side)];
      pen.fillStyle = value > 0 ? "#fff" : "#000";
      if (!x || psi[i - 1] !== value) pen.fillRect(x * size, y * size, 4, size);
      if (x === side - 1 || psi[i + 1] !== value) pen.fillRect((x + 1) * size - 4, y * size, 4, size);
      if (psi[i - side] !== value) pen.fillRect(x * size, y * size, size, 4);
      if (psi[i + side] !== value) pen.fillRect(x * size, (y + 1) * size - 4, size, 4);
    });
  };
  const drawStatus = () => (status.textContent = model.get("status"));
  for (const [name, draw] of Object.entries({ cells: drawCells, signal: drawSignal, status: drawStatus })) {
    model.on(`change:${name}`, draw);
    draw();
  }

  // Two frames may be on their way, which hides the round trip. Strokes gather while one is.
  const waiting = { frame: 0, paint: 0, pause: 0 };
  let [seen, due, active, last, stroke, strokes, loop] = [false, 0, performance.now(), null, [], 0, 0];
  model.on("msg:custom", (kind) => (waiting[kind] = Math.max(0, waiting[kind] - 1)));
  const paint = () => {
    waiting.paint++;
    model.send(["paint", stroke.splice(0), strokes]);
  };
  const tick = (now) => {
    if (stroke.length && !waiting.paint) paint();
    if (model.get("playing") && seen && waiting.frame < 2 && now >= due) {
      due = Math.max(due + FRAME_MS, now - FRAME_MS);
      const away = now - active > AWAY_MS;
      if (away) active = now;
      else waiting.frame++;
      model.send([away ? "pause" : "frame"]);
    }
    loop = requestAnimationFrame(tick);
  };
  loop = requestAnimationFrame(tick);

  const brush = ({ clientX, clientY }) => {
    const box = square.getBoundingClientRect();
    const at = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    const from = last ?? at;
    const dabs = Math.max(1, Math.ceil(Math.hypot(at[0] - from[0], at[1] - from[1]) / 0.02));
    for (let i = 1; i <= dabs; i++) stroke.push(at.map((end, axis) => from[axis] + ((end - from[axis]) * i) / dabs));
    last = at;
  };
  square.onpointerdown = (event) => {
    if (event.button) return;
    if (stroke.length) paint(); // the rest of the last stroke
    strokes++;
    square.setPointerCapture(event.pointerId);
    brush(event);
  };
  square.onpointermove = (event) => last && brush(event);
  square.onlostpointercapture = () => (last = null);

  const leaving = new AbortController();
  for (const name of ["pointermove", "keydown"]) addEventListener(name, () => (active = performance.now()), { signal: leaving.signal });
  const watcher = new IntersectionObserver((changes) => (seen = changes.at(-1).isIntersecting));
  watcher.observe(square);
  return () => {
    cancelAnimationFrame(loop);
    leaving.abort();
    watcher.disconnect();
  };
}

export default { render };
