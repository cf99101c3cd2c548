// Draws a row of panels on canvases. board/__init__.py describes the data.
// The elements outlive each update, and pictures are swapped only once decoded, so nothing flickers.
const boards = new WeakMap();
const WRONG = "#E5383B";

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  if (!boards.has(parentElement)) boards.set(parentElement, create(parentElement.querySelector(".board")));
  const board = boards.get(parentElement);
  board.send = (value) => setTriggerValue("picked", value);
  board.askForFrames = () => setStateValue("replay", true);
  update(board, data);
  return () => {
    board.observer.disconnect();
    clearInterval(board.timer);
    boards.delete(parentElement);
  };
}

function element(tag, className, text = "", style = {}) {
  const made = Object.assign(document.createElement(tag), { className, textContent: text });
  Object.assign(made.style, style);
  return made;
}

function create(root) {
  const part = (name) => root.querySelector(`.${name}`);
  const board = { root, part, images: new Map(), asked: 0, shown: 0, frame: null };
  board.observer = new ResizeObserver(() => paint(board));
  board.observer.observe(root);
  part("scrub").oninput = (event) => seek(board, +event.target.value, false);
  part("play").onclick = () => {
    if (!board.data.replay) board.askForFrames();
    seek(board, board.frame ?? 0, !board.timer);
  };
  part("replay").onpointerenter = part("scrub").onfocus = () => {
    if (!board.data.replay) board.askForFrames();
  };
  part("save").onclick = () => save(board);
  return board;
}

async function update(board, data) {
  const turn = ++board.asked;
  const sources = [data.tiles?.picture, ...data.panels.map((panel) => panel.field)].filter(Boolean);
  const images = new Map(sources.map((src) => [src, board.images.get(src) ?? Object.assign(new Image(), { src })]));
  await Promise.allSettled([...images.values()].map((image) => image.decode()));
  if (turn < board.shown) return;
  const same = board.data?.identity === data.identity && data.frames;
  Object.assign(board, { data, images, shown: turn, drag: null });
  const list = board.part("panels");
  while (list.children.length > data.panels.length) list.lastChild.remove();
  while (list.children.length < data.panels.length) list.append(newPanel(board, list.children.length));
  data.panels.forEach((panel, at) => describe(list.children[at], panel, data));
  board.part("legend").replaceChildren(...data.legend.map(legendItem));
  board.part("replay").style.display = data.extent && data.steps ? "" : "none";
  board.part("play").disabled = board.part("scrub").disabled = !data.frames;
  board.part("scrub").max = Math.max(data.frames - 1, 1);
  list.style.maxWidth = `${data.max_width * data.panels.length}px`;
  Object.assign(board.root.dataset, { identity: data.identity, fields: data.panels.filter((p) => p.field).length });
  Object.assign(board.root.dataset, { finished: data.finished, replay: data.replay });
  seek(board, same ? board.frame : null, same && !!board.timer);
}

function seek(board, frame, playing) {
  const { frames, steps, step, replay } = board.data;
  clearInterval(board.timer);
  board.frame = frame !== null && frame < frames - 1 ? frame : null;
  board.timer = playing && board.frame !== null ? setInterval(() => seek(board, board.frame + replay, true), 150) : 0;
  const share = frames ? ((board.frame ?? frames - 1) + 1) / frames : step / steps || 0;
  board.part("play").textContent = board.timer ? "Pause" : "Replay";
  board.part("scrub").value = frames ? (board.frame ?? frames - 1) : share;
  board.part("scrub").step = frames ? 1 : "any";
  board.part("step").textContent = `step ${Math.round(share * steps)}`;
  board.root.classList.toggle("past", board.frame !== null);
  paint(board);
}

function legendItem({ label, colour, mark }) {
  const item = element("span", "", label);
  item.prepend(element("b", "", mark, { color: colour }));
  return item;
}

function newPanel(board, at) {
  const panel = element("figure", "panel");
  const canvas = element("canvas", "");
  panel.append(element("strong", "title"), element("small", "note"), canvas, element("div", "bars"), element("small", "foot"));
  const place = (event) => {
    const [x0, x1, y0, y1] = board.data.extent;
    const box = canvas.getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 1);
    const [u, v] = [within((event.clientX - box.left) / box.width), within((event.clientY - box.top) / box.height)];
    return [x0 + u * (x1 - x0), y1 - v * (y1 - y0)];
  };
  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (event.type === "pointerdown" && board.data.pick) {
      canvas.setPointerCapture(event.pointerId);
      board.drag = { at, from: place(event) };
    }
    if (!board.drag || !canvas.hasPointerCapture(event.pointerId)) return;
    board.drag.to = place(event);
    paint(board);
  };
  canvas.onpointerup = () => {
    if (!board.drag) return;
    const { from, to } = board.drag;
    if (board.data.pick === "point") return board.send(to);
    const points = board.data.panels[at].points;
    const inside = (value, axis) => (value - from[axis]) * (value - to[axis]) <= 0;
    board.send(points ? points.x.flatMap((x, row) => (inside(x, 0) && inside(points.y[row], 1) ? [row] : [])) : []);
  };
  return panel;
}

function describe(node, panel, data) {
  const [title, note, canvas, bars, foot] = node.children;
  node.style.setProperty("--colour", panel.colour);
  [title.textContent, note.textContent, foot.textContent] = [panel.title, panel.note, panel.foot];
  title.title = panel.help;
  Object.assign(canvas.style, { display: data.extent || data.tiles ? "" : "none", aspectRatio: data.aspect });
  canvas.className = data.pick ? "pickable" : "";
  canvas.role = "img";
  canvas.ariaLabel = `${panel.title}. ${data.description}`;
  bars.replaceChildren(
    ...panel.bars.flatMap(({ label, value, text }) => {
      const track = element("span", "track");
      const from = (share) => `${Math.max((100 * (share - data.floor)) / (1 - data.floor), 0)}%`;
      track.append(element("i", "fill", "", { width: from(value ?? 0) }));
      if (data.limit) track.append(element("i", "limit", "", { left: from(data.limit) }));
      return [element("span", "", label), track, element("span", "value", text)];
    }),
  );
}

function paint(board) {
  if (!board.data) return;
  const ink = getComputedStyle(board.root).color;
  board.part("panels").querySelectorAll("canvas").forEach((canvas, at) => {
    const [width, height, panel] = [canvas.clientWidth, canvas.clientHeight, board.data.panels[at]];
    const sharpness = Math.max(devicePixelRatio, 2);
    Object.assign(canvas, { width: width * sharpness, height: height * sharpness });
    const pen = canvas.getContext("2d");
    pen.scale(sharpness, sharpness);
    Object.assign(pen, { font: "12px sans-serif", textAlign: "center", fillStyle: ink, strokeStyle: ink });
    if (panel.empty) return pen.fillText(panel.empty, width / 2, height / 2, width - 8);
    if (board.data.tiles) paintTiles(pen, board, panel, width, height);
    else if (board.data.extent) paintPlane(pen, board, panel, at, width, height, ink);
  });
}

function paintTiles(pen, { data, images }, panel, width, height) {
  const { picture, count, columns } = data.tiles;
  const sheet = images.get(picture);
  const [w, h] = [width / columns, height / Math.ceil(count / columns)];
  const side = Math.min(w - 4, h - (panel.tile_labels ? 16 : 4));
  pen.font = `600 ${side > 80 ? 13 : 11}px sans-serif`;
  const ink = pen.fillStyle;
  for (let at = 0; at < count; at++) {
    const [x, y] = [(at % columns) * w + (w - side) / 2, Math.floor(at / columns) * h + 2];
    pen.drawImage(sheet, 0, at * sheet.width, sheet.width, sheet.width, x, y, side, side);
    const wrong = panel.wrong?.includes(at);
    Object.assign(pen, { fillStyle: wrong ? WRONG : ink, strokeStyle: WRONG, lineWidth: 2.5 });
    if (wrong) pen.strokeRect(x, y, side, side);
    if (panel.tile_labels) pen.fillText((wrong ? "× " : "") + panel.tile_labels[at], x + side / 2, y + side + 12, w);
  }
}

function paintPlane(pen, { data, images, frame, drag }, panel, at, width, height, ink) {
  const [x0, x1, y0, y1] = data.extent;
  const across = (x) => ((x - x0) / (x1 - x0)) * width;
  const up = (y) => ((y1 - y) / (y1 - y0)) * height;
  const stroke = (style, trace) => {
    pen.save();
    Object.assign(pen, { strokeStyle: ink, ...style });
    pen.setLineDash(style.dash ?? []);
    pen.beginPath();
    trace();
    pen.stroke();
    pen.restore();
  };
  const line = (...ends) => (pen.moveTo(...ends.slice(0, 2)), pen.lineTo(...ends.slice(2)));
  if (panel.field) {
    const sheet = images.get(panel.field);
    const last = sheet.height / data.gridRows - 1;
    const top = Math.min(frame ?? last, last) * data.gridRows;
    pen.drawImage(sheet, 0.5, top + 0.5, sheet.width - 1, data.gridRows - 1, 0, 0, width, height);
  }
  const points = panel.points ?? data.points;
  const radius = Math.min(Math.max(width / 110, 1.6), 3);
  const chosen = new Set(data.chosen);
  points?.x.forEach((value, row) => {
    const [x, y, group] = [across(value), up(points.y[row]), points.group[row]];
    pen.fillStyle = data.palette[group % data.palette.length] ?? "#8A8F98";
    pen.globalAlpha = chosen.size && !chosen.has(row) ? 0.12 : 0.85;
    pen.beginPath();
    if (group % 2 === 1) pen.rect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
    else pen.arc(x, y, radius, 0, 7);
    pen.fill();
  });
  pen.globalAlpha = 1;
  stroke({ dash: [4, 4], globalAlpha: 0.65 }, () => data.lines.forEach((x) => line(across(x), 0, across(x), height)));
  stroke({ lineWidth: 1.2 }, () => {
    for (const row of frame === null ? (panel.wrong ?? []) : []) {
      const [x, y, r] = [across(points.x[row]), up(points.y[row]), radius + 0.7];
      line(x - r, y - r, x + r, y + r);
      line(x - r, y + r, x + r, y - r);
    }
  });
  if (data.pick === "point") {
    const [x, y] = drag?.to ?? data.probe;
    stroke({ lineWidth: 5, strokeStyle: "#FFF" }, () => pen.arc(across(x), up(y), 7, 0, 7));
    stroke({ lineWidth: 2.5, strokeStyle: "#000" }, () => pen.arc(across(x), up(y), 7, 0, 7));
  } else if (drag?.at === at) {
    const [x, y] = [across(drag.from[0]), up(drag.from[1])];
    stroke({}, () => pen.rect(x, y, across(drag.to[0]) - x, up(drag.to[1]) - y));
  }
}

function save(board) {
  const canvases = [...board.part("panels").querySelectorAll("canvas")];
  const [{ width, height }, gap] = [canvases[0], 24];
  const bars = board.data.panels[0].bars.length;
  const sheet = element("canvas", "");
  Object.assign(sheet, { width: canvases.length * (width + gap) + gap, height: height + 110 + 32 * bars });
  const pen = sheet.getContext("2d");
  const style = getComputedStyle(board.root);
  pen.fillStyle = style.getPropertyValue("--st-background-color");
  pen.fillRect(0, 0, sheet.width, sheet.height);
  pen.fillStyle = style.color;
  board.data.panels.forEach((panel, at) => {
    const x = gap + at * (width + gap);
    const write = (text, y, font) => ((pen.font = `${font} sans-serif`), pen.fillText(text, x, y, width));
    write(panel.title, 40, "600 28px");
    write(panel.note, 72, "20px");
    if (height) pen.drawImage(canvases[at], x, 88);
    panel.bars.forEach((bar, row) => write(`${bar.label}: ${bar.text}`, height + 122 + 32 * row, "24px"));
  });
  Object.assign(element("a", ""), { href: sheet.toDataURL(), download: "panels.png" }).click();
}
