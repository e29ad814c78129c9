// The figures of a period. Each is a link to its conversations.

import { barRow, columnChart, legend } from "./charts.js";
import { $, el, fill } from "./dom.js";
import { compact, day, duration, number, percent } from "./format.js";
import { link, route } from "./route.js";
import { get } from "./server.js";

const PERIODS = { 1: "Today", 7: "7 days", 30: "30 days", 90: "90 days", 365: "Year" };
const RECOUNT_MS = 2000;
const HANDLED = [
  { name: "bot", kind: "calm", title: "Without a person" },
  { name: "person", kind: "warm", title: "Handed over" },
];
let recount;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const card = (title, ...children) => el("section.card", el("h2", title), children);
const behind = (name, title, label) => ({ view: "conversations", days: route().days, name, label, title });
const aside = (to, text) => link("a.aside", to, text);
const tile = (to, value, note) => el("div.card.tile", link("a", to, el("span", to.title), el("b", value)), note);

function tiles({ daily, ratings: { up = 0, down = 0 }, latency }) {
  const total = Object.fromEntries(Object.entries(daily).map(([name, values]) => [name, sum(values)]));
  const timed = sum(latency.map(({ turns }) => turns));
  const ofMessages = (name) => el("small", `${percent(total[name], total.messages)} of messages`);
  return el("div.tiles",
    tile(behind("conversations", "Conversations"), number(total.conversations), el("small", `${number(total.messages)} messages`)),
    tile(behind("bot", "Without a person"), percent(total.bot, total.conversations), el("small", `${number(total.bot)} conversations`)),
    tile(behind("person", "Handed over"), number(total.person), aside(behind("missed", "Nobody came"), `Nobody came to ${number(total.missed)}`)),
    tile(behind("rating", "Rated helpful", "up"), percent(up, up + down), aside(behind("rating", "Rated unhelpful", "down"), `${number(down)} of ${number(up + down)} unhelpful`)),
    tile(behind("unanswered", "Unanswered"), number(total.unanswered), ofMessages("unanswered")),
    tile(behind("fallback", "Fallbacks"), number(total.fallback), aside(behind("error", "Errors"), `${number(total.error)} errors`)),
    tile(behind("tokens", "Tokens"), compact(total.tokens), el("small", `${compact(Math.round(total.tokens / (total.conversations || 1)))} a conversation`)),
    tile(behind("seconds", "Mean answer time"), timed ? duration(total.seconds / timed) : "–", el("small", `${number(timed)} answers`)));
}

function dailyChart({ days, daily }, series) {
  const columns = days.map((date, n) => series.map(({ name, kind, title }) => ({
    kind,
    value: daily[name][n],
    title: `${day(date)}: ${number(daily[name][n])} ${title.toLowerCase()}`,
    to: { ...behind(name, title), days: 1, last: date },
  })));
  const marked = days.length <= 7 ? days : [days[0], days[days.length >> 1], days.at(-1)];
  return [series.length > 1 && legend(series), columnChart(columns, marked.map(day))];
}

function latencyChart({ latency }) {
  const labels = latency.map(({ under }, n) => (under ? `< ${under}` : `${latency[n - 1].under}+`));
  return columnChart(latency.map(({ turns }, n) => [{
    kind: "calm",
    value: turns,
    title: `${labels[n]} s: ${number(turns)} answers`,
    to: behind("latency", `Answered in ${labels[n]} s`, String(n)),
  }]), labels);
}

function questionRows({ questions }) {
  if (!questions.length) return el("p.dim", "The bot had an answer to everything.");
  return questions.map(({ text, times, label }) => {
    const to = behind("question", "Asked the same", label);
    return barRow(link("a", to, el("bdi", text)), times / questions[0].times, link("a", to, number(times)));
  });
}

function funnel({ name, started, completed, questions }) {
  const step = ({ slot, label, asked, left }) => barRow(slot || "before any question", asked / started,
    slot ? link("a", behind("asked", `${name}: asked for ${slot}`, label), number(asked)) : el("span"),
    left > 0 && link("a.loss", behind("left", `${name}: left at ${slot || "the start"}`, label), `${number(left)} left`));
  return el("div.funnel",
    el("h3", `${name} · ${percent(completed, started)} finish`),
    barRow("Started", 1, link("a", behind("started", `${name}: started`, name), number(started))),
    questions.map(step),
    barRow("Finished", completed / started, link("a", behind("completed", `${name}: finished`, name), number(completed))));
}

function modelRows({ models }) {
  const most = Math.max(...Object.values(models));
  return Object.entries(models).map(([model, tokens]) =>
    barRow(model, tokens / most, link("a", behind("model", `Tokens of ${model}`, model), compact(tokens))));
}

function heading(figures, chosen) {
  const periods = Object.entries(PERIODS).map(([days, title]) =>
    Object.assign(link("a", { view: "overview", days }, title), { ariaCurrent: days === chosen }));
  const note = figures.is_complete ? `Days are in ${figures.timezone}` : "Still counting stored conversations…";
  return el("div.heading", el("div.periods", periods), el("small", note));
}

export async function showOverview() {
  clearTimeout(recount);
  const { view, days = "30" } = route(), asked = location.hash;
  if (view !== "overview") return;
  const figures = await get("overview", { days });
  if (asked !== location.hash) return;
  const focused = $("overview").contains(document.activeElement) && document.activeElement.hash;
  fill($("overview"), heading(figures, days), tiles(figures), el("div.panels",
    card("Conversations", dailyChart(figures, HANDLED)),
    card("Unanswered messages", dailyChart(figures, [{ name: "unanswered", kind: "warm", title: "Unanswered" }])),
    card("Where flows lose people", figures.flows.length ? figures.flows.map(funnel) : el("p.dim", "No flow or form was started.")),
    card("Most frequent unanswered questions", questionRows(figures)),
    card("Answer time, in seconds", latencyChart(figures)),
    Object.keys(figures.models).length > 0 &&
      card("Tokens", dailyChart(figures, [{ name: "tokens", kind: "calm", title: "Tokens" }]), modelRows(figures))));
  [...$("overview").querySelectorAll("a")].find((node) => node.hash === focused)?.focus();
  if (!figures.is_complete) recount = setTimeout(showOverview, RECOUNT_MS);
}
