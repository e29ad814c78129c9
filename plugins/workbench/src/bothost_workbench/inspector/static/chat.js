import { $, el, field, fill, form } from "./dom.js";
import { annotator, guessButtons, loadNames } from "./labels.js";
import { call } from "./server.js";
import { announce } from "./taught.js";
import { showMessages } from "./turn.js";

let chat = { id: sessionStorage.chat ?? "" }, isWaiting = false;

async function step(verb, body = {}) {
  if (isWaiting) return false;
  isWaiting = true;
  const view = await call(`chat/${verb}`, { id: chat.id, revision: chat.revision, ...body });
  isWaiting = false;
  if (!view) return false;
  chat = view;
  sessionStorage.chat = view.id;
  const { question } = view;
  fill($("question"), question && (question.kind === "intent" ? askIntent : askAction)(question));
  $("composer").hidden = Boolean(question);
  showMessages($("messages"), $("turn"), view.cards, { press: say });
  $("undo").disabled = !view.can_undo;
  $("test").disabled = Boolean(question) || !view.cards.length;
  $("save").disabled = Boolean(question) || !view.unsaved;
  ($("question").querySelector(".primary") ?? $("text")).focus();
  if (view.outcome) announce(view.outcome);
  if (verb === "say") loadNames(); // the bot's files may have been edited
  return true;
}

const say = (text) => step("say", { text, stepping: $("stepping").checked });

// If the chat has ended, as after a restart, a new one takes its place.
export const showChat = () => step("open", { revision: null });

function askIntent({ intent, guesses, annotated }) {
  const [text, menu] = annotator(annotated), name = field("Intent", intent ?? "", "intents");
  const confirm = (chosen = name.value) => step("intent", { intent: chosen, text: text.value });
  return [
    el("b", "Is this what was meant?"),
    form(confirm, text, menu),
    form(confirm, name, el("button.primary", "Confirm")),
    el("div.row", guessButtons(guesses.filter((guess) => guess.name !== intent), confirm)),
  ];
}

function askAction({ action, proposals }) {
  const name = field("Action", action, "actions"), won = proposals.find((row) => row.won);
  return [
    el("b", "What should the bot do next?"),
    el("p.dim", `${won.policy}: ${won.reason}`),
    form(() => step("action", { action: name.value }), name, el("button.primary", "Run")),
  ];
}

$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const text = $("text").value;
  if (text.trim() && (await say(text)) && $("text").value === text) $("text").value = "";
};
for (const verb of ["undo", "save", "test"]) $(verb).onclick = () => step(verb);
$("new").onclick = () =>
  (!chat.unsaved || confirm("Discard the corrections?")) && step("open", { id: "", revision: null });
$("stepping").checked = sessionStorage.stepping === "true";
$("stepping").onchange = () => (sessionStorage.stepping = $("stepping").checked);
onbeforeunload = (event) => void (chat.unsaved && event.preventDefault());
