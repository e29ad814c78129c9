// Lay a graph out in rows, and draw it.

import { el, fill } from "./dom.js";

const NODE_HEIGHT = 30, ROW_HEIGHT = 62, GAP = 18, LONGEST_LABEL = 36;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  fill(node, children);
  return node;
}

// Each box goes one row below its lowest parent. An edge that closes a cycle does not count.
function rowsOf(boxes) {
  const visit = (box) => (box.row ??= Math.max(-1, ...box.parents.map(visit)) + 1);
  const open = new Set(), done = new Set();
  const cutCycles = (box) => {
    if (done.has(box)) return;
    open.add(box);
    for (const child of box.children) {
      if (open.has(child)) child.parents = child.parents.filter((parent) => parent !== box);
      else cutCycles(child);
    }
    open.delete(box);
    done.add(box);
  };
  [...boxes.filter((box) => !box.parents.length), ...boxes].forEach(cutCycles);
  const rows = [];
  for (const box of boxes) (rows[visit(box)] ??= []).push(box);
  return rows;
}

// Each box goes under the middle of its parents, as far as its neighbours allow.
function place(rows) {
  const mean = (numbers) => numbers.reduce((a, b) => a + b, 0) / (numbers.length || 1);
  for (const row of rows) {
    for (const box of row) box.wish = mean(box.parents.map((parent) => parent.x));
    row.sort((a, b) => a.wish - b.wish);
    let edge = -Infinity;
    for (const box of row) {
      box.x = Math.max(box.wish, edge + box.width / 2);
      edge = box.x + box.width / 2 + GAP;
    }
    const drift = mean(row.map((box) => box.x - box.wish));
    for (const box of row) Object.assign(box, { x: box.x - drift, y: box.row * ROW_HEIGHT });
  }
}

// An edge that spans rows keeps a gap free in each, so that it passes no box.
function route(from, to, rows) {
  const stops = [from];
  for (let row = from.row + 1; row < to.row; row++) {
    stops.push({ row, width: 0, parents: [stops.at(-1)] });
    rows[row].push(stops.at(-1));
  }
  to.parents = to.parents.map((parent) => (parent === from ? stops.at(-1) : parent));
  return [...stops, to];
}

function arrow([from, ...stops]) {
  let [x, y] = [from.x, from.y + NODE_HEIGHT], d = `M${x} ${y}`;
  for (const stop of stops) {
    const bow = stop.row > from.row ? 0 : Math.max(from.width, stop.width);
    d += `C${x + bow} ${y + 20} ${stop.x + bow} ${stop.y - 24} ${stop.x} ${stop.y - 5}v5`;
    d += stop.node ? "m-4 -6l4 6l4 -6" : `v${NODE_HEIGHT}`;
    [x, y] = [stop.x, stop.y + NODE_HEIGHT];
  }
  return shape("path", { d });
}

export function drawGraph({ nodes, edges }, kindOf) {
  if (!nodes.length) return el("p.empty", "There is nothing to draw.");
  const byId = new Map();
  for (const node of nodes) {
    const letters = [...node.label], shown = letters.slice(0, LONGEST_LABEL);
    const text = shown.join("") + (letters.length > LONGEST_LABEL ? "…" : "");
    const width = shown.reduce((sum, letter) => sum + (letter > "\u2e7f" ? 13 : 7.4), 28);
    byId.set(node.id, { node, text, width, parents: [], children: [] });
  }
  const links = edges.map(([from, to]) => [byId.get(from), byId.get(to)]).filter(([a, b]) => a && b);
  for (const [from, to] of links) to.parents.push(from), from.children.push(to);
  const boxes = [...byId.values()], rows = rowsOf(boxes);
  const routes = links.map(([from, to]) => route(from, to, rows));
  place(rows);
  const left = Math.min(...rows.flat().map((box) => box.x - box.width / 2)) - 4;
  const width = Math.max(...rows.flat().map((box) => box.x + box.width * 0.8)) - left + 4;
  const height = rows.length * ROW_HEIGHT - 10;
  const drawn = boxes.map(({ node, text, x, y, width }) =>
    shape("g", { class: kindOf(node) },
      shape("title", {}, node.label),
      shape("rect", { x: x - width / 2, y, width, height: NODE_HEIGHT, rx: 7 }),
      shape("text", { x, y: y + NODE_HEIGHT / 2 }, text)));
  const size = { width, height, viewBox: `${left} -8 ${width} ${height}`, role: "img" };
  return shape("svg", size, routes.map(arrow), drawn);
}
