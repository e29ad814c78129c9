// A conversation's messages, and the decisions of one of its turns.

import { message } from "../shared/transcript.js";
import { badge, el, fill, markCurrent, meter, pretty, spell } from "./dom.js";
import { drawGraph } from "./drawing.js";

const milliseconds = (seconds) => `${(seconds * 1000).toFixed(seconds < 0.1 ? 1 : 0)} ms`;
const table = (name, rows) => el(name, el("tbody", rows));
const cells = (...values) => values.map((value) => el("td", value));
const section = (title, items) => items?.length > 0 && [el("h3", title), items];
const folded = (title, ...children) => el("details", el("summary", title), children);

function proposalTable(proposals) {
  return table("table.proposals", proposals.map((row) =>
    el(row.won ? "tr.won" : "tr", cells(
      row.policy,
      row.action ?? (row.unasked ? "not asked" : "abstains"),
      row.confidence?.toFixed(2),
      row.reason))));
}

function verdictLine({ slot, given, kept, outcome, by }) {
  const change = outcome === "changed" ? ` → ${spell(kept)}` : "";
  return el("p", el("code", `${slot}: ${spell(given)}${change}`), badge(outcome), by && el("small", ` by ${by}`));
}

function slotLine({ name, value, how }) {
  return el("p", el("code", how === "cleared" ? name : `${name} = ${spell(value)}`), how !== "set" && badge(how));
}

function resultLines({ action, slots, text, metadata = {} }) {
  return [el("p", el("code", `${action} ${spell(slots)}`)), pretty(text), Object.keys(metadata).length > 0 && pretty(metadata)];
}

function rankingRows({ name, confidence, responses = [] }, row = "tr") {
  return [
    el(row, cells(name, meter(confidence), confidence.toFixed(2))),
    responses.map((response) => rankingRows(response, "tr.response")),
  ];
}

function promptDetails(call) {
  const tokens = `${call.input_tokens ?? 0} tokens in, ${call.output_tokens ?? 0} out`;
  return folded(`${call.model}: ${tokens}, ${milliseconds(call.seconds)}`,
    call.messages.map((sent) => section(sent.role, [pretty(sent.content ?? sent)])),
    call.reasoning && section("reasoning", [pretty(call.reasoning)]),
    section("answer", [pretty(call.tool_calls?.length ? call.tool_calls : (call.text ?? "None came."))]));
}

function searchDetails({ base, query, passages }) {
  return [
    el("p.dim", `${base} found ${passages.length} for ${spell(query)}`),
    passages.map((p) => folded(`${p.relevance.toFixed(2)} ${p.source}`, pretty(p.text))),
  ];
}

function workflowDetails(run) {
  const kinds = new Map();
  for (const { nodeId, status } of run.reports) {
    const kind = status === "paused" ? "ran" : status;
    if (kind !== "skipped" || !kinds.has(nodeId)) kinds.set(nodeId, kind);
  }
  const ran = run.reports.filter((report) => report.status !== "skipped");
  return [
    el("div.drawing", drawGraph(run, (node) => kinds.get(node.id) ?? "idle")),
    el("p.dim", "Filled nodes ran in this turn. Dashed ones were skipped."),
    ran.map((report) => folded(`${report.moduleName}: ${report.status}`, pretty(report))),
  ];
}

function effects(step) {
  return [
    section("Validation", step.verdicts.map(verdictLine)),
    section("Slots", step.slots.map(slotLine)),
    section("Result", step.results.map(resultLines)),
    step.loops.map((name) => el("p.dim", name ? `${name} is now active.` : "No form is active now.")),
    section("The LLM's thought", step.thoughts.map((thought) => el("p", thought))),
    section("Prompts", step.prompts?.map(promptDetails)),
    section("Passages", step.searches?.map(searchDetails)),
    section("Workflow", step.workflows?.map(workflowDetails)),
    section("Log", step.log?.map(({ text }) => pretty(text))),
  ];
}

function stepCard(step, index) {
  const chooser = !step.proposals && step.policy && `${step.policy} ${step.confidence?.toFixed(2) ?? ""}`;
  return el("div.card",
    el("h2", el("small", `${index + 1}`), step.action, el("small", chooser),
      step.status !== "ran" && badge(step.status), step.policy === "teacher" && badge("taught")),
    step.proposals && proposalTable(step.proposals),
    effects(step));
}

function commandLine({ command, source, ...values }) {
  const given = Object.values(values).filter((value) => value !== null).map(spell).join(", ");
  return el("p", el("code", `${command} ${given} `), el("small", `from ${source}`));
}

function stackCard(frames) {
  const rows = frames.toReversed().map(({ kind, name, step }) => el("tr", cells(kind, name, step)));
  return rows.length > 0 && el("div.card", el("h2", "The stack after this turn"), table("table.stack", rows));
}

function showTurn(target, card) {
  if (!card) return fill(target, el("p.empty", "Each turn's decisions will be shown here."));
  const [heard, ...steps] = card.steps;
  const costs = Object.entries(card.seconds ?? {}).map(([stage, s]) => `${stage} ${milliseconds(s)}`);
  if (card.tokens.some(Boolean)) costs.push(`${card.tokens[0]} tokens in, ${card.tokens[1]} out`);
  const ranking = card.ranking.map((intent) => rankingRows(intent));
  const entities = card.entities.map(({ entity, role, value, extractor }) =>
    el("p", el("code", `${entity}${role ? ` (${role})` : ""} = ${spell(value)} `), el("small", extractor)));
  fill(target,
    el("div.card",
      el("h2", el("bdi", card.text.slice(0, 200)), el("small", costs.join(" · "))),
      el("div.columns",
        el("div", section("Intents", [ranking.length ? table("table.ranking", ranking) : el("p.dim", "None")])),
        el("div", section("Entities", entities.length ? entities : [el("p.dim", "None")]),
          section("Commands", card.commands.map(commandLine)), effects(heard)))),
    stackCard(card.stack),
    steps.map(stepCard));
}

// Choosing an exchange shows its turn in `detail`. `turn` is chosen at first, or else the last.
export function showMessages(target, detail, cards, { press, turn }) {
  const exchanges = cards.map((card) => {
    const node = el("div.exchange",
      message({ role: "user", content: { text: card.text }, caption: card.intent, flags: card.flags }),
      card.replies.map((content) => message({ role: "bot", content }, press)));
    node.onclick = node.onfocus = () => (markCurrent(node), showTurn(detail, card));
    return Object.assign(node, { tabIndex: 0 });
  });
  fill(target, exchanges);
  const chosen = exchanges.at(turn ?? -1);
  if (!chosen) return showTurn(detail, null);
  chosen.click();
  chosen.scrollIntoView({ block: chosen === exchanges.at(-1) ? "end" : "center" });
}
