// The Graphs tab: a list to search, and one graph to zoom and drag.

import { $, button, el, fill, markCurrent } from "./dom.js";
import { drawGraph } from "./drawing.js";
import { call } from "./server.js";

const ZOOM_STEP = 1.3, SMALLEST = 0.01, LARGEST = 3, READABLE = 0.7, OPEN_UP_TO = 12;
const viewport = $("graph");
let graphs = [], shown = null, scale = 1;

const words = () => $("graph-query").value.toLowerCase().split(/\s+/).filter(Boolean);
const drawing = () => viewport.querySelector("svg");

function matches({ title, nodes }) {
  const text = [title, ...nodes.map((node) => node.label)].join(" ").toLowerCase();
  return words().every((word) => text.includes(word));
}

function listGraphs() {
  const groups = Map.groupBy(graphs.filter(matches), (graph) => graph.group);
  const sections = [...groups].map(([group, members]) => {
    const section = el("details", el("summary", `${group} `, el("small", `${members.length}`)), members.map(entry));
    return Object.assign(section, { open: members.length <= OPEN_UP_TO });
  });
  fill($("graph-list"), sections.length ? sections : el("p.dim", "No graph has these words."));
}

function entry(graph) {
  const node = button(graph.title, () => (markCurrent(node, $("graph-list")), show(graph)));
  return Object.assign(node, { ariaCurrent: graph === shown });
}

function show(graph) {
  shown = graph;
  const isFound = ({ label }) => words().some((word) => label.toLowerCase().includes(word));
  fill($("graph-title"), graph.title, " ", el("small", graph.where));
  fill(viewport, drawGraph(graph, (node) => `${node.kind ?? ""} ${isFound(node) ? "found" : ""}`));
  zoom(Math.max(READABLE, fittingScale()));
  (viewport.querySelector(".found") ?? viewport.querySelector("g"))?.scrollIntoView({ block: "center", inline: "center" });
}

function fittingScale() {
  const { width, height } = drawing()?.viewBox.baseVal ?? {};
  return Math.min(1, viewport.offsetWidth / width, viewport.offsetHeight / height) * 0.98;
}

// What is in the middle of the viewport stays there.
function zoom(wanted) {
  if (!drawing()) return;
  const { width, height } = drawing().viewBox.baseVal;
  const x = (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
  const y = (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
  scale = Math.min(LARGEST, Math.max(SMALLEST, wanted));
  Object.assign(drawing().style, { width: `${width * scale}px`, height: `${height * scale}px` });
  viewport.scrollTo(x * viewport.scrollWidth - viewport.clientWidth / 2, y * viewport.scrollHeight - viewport.clientHeight / 2);
}

export async function showGraphs() {
  graphs = (await call("bot/graphs")) ?? graphs;
  const again = graphs.find(({ group, title }) => group === shown?.group && title === shown.title);
  if (graphs.length) show(again ?? graphs[0]);
  listGraphs();
}

$("graph-query").oninput = () => {
  const graph = [shown, ...graphs].find((graph) => graph && matches(graph));
  if (graph) show(graph);
  listGraphs();
};
$("zoom-in").onclick = () => zoom(scale * ZOOM_STEP);
$("zoom-out").onclick = () => zoom(scale / ZOOM_STEP);
$("fit").onclick = () => zoom(fittingScale());
viewport.onwheel = (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoom(scale * ZOOM_STEP ** -Math.sign(event.deltaY));
};
viewport.onmousemove = ({ buttons, movementX, movementY }) => buttons === 1 && viewport.scrollBy(-movementX, -movementY);
