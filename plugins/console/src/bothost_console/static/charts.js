// Charts made of links, so that each bar leads to its conversations, also by keyboard.

import { el, meter } from "./dom.js";
import { compact } from "./format.js";
import { link } from "./route.js";

// Each chart is one stop for Tab, and the arrow keys move within it.
function rove(chart) {
  const bars = [...chart.querySelectorAll("a")];
  bars.forEach((bar, n) => {
    bar.tabIndex = n === bars.length - 1 ? 0 : -1;
    bar.onkeydown = ({ key }) => bars[n + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.focus();
  });
  return chart;
}

// A column is a stack of segments, each with `value`, `kind`, `title` and where it leads `to`.
export function columnChart(columns, labels) {
  const top = Math.max(...columns.map((segments) => segments.reduce((sum, { value }) => sum + value, 0)));
  const bar = ({ value, kind, title, to }) => {
    const node = Object.assign(link(`a.${kind}`, to), { title, ariaLabel: title });
    node.style.height = `${(100 * value) / top}%`;
    return node;
  };
  const stack = (segments) => el("div.column", segments.filter(({ value }) => value > 0).map(bar));
  return rove(el("div.chart",
    el("div.scale", [top, 0].map((value) => el("span", compact(value)))),
    el("div.plot", columns.map(stack)),
    el(`div.axis${labels.length === columns.length ? ".each" : ""}`, labels.map((label) => el("span", label)))));
}

export const legend = (series) => el("div.legend", series.map(({ kind, title }) => el("span", el(`i.${kind}`), title)));

export const barRow = (title, share, ...figures) =>
  el("div.bar-row", el("span.title", title), meter(share), figures);
