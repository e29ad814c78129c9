let chat = { id: "" }, names = { entities: [] }, isWaiting = false;

async function loadNames() {
  names = (await call("bot/names")) ?? names;
  $("bot").textContent = names.bot;
  for (const kind of ["intents", "actions"]) fill($(kind), names[kind]?.map((name) => new Option(name)));
}

async function step(verb, body = {}) {
  if (isWaiting) return false; // a double click must not confirm two decisions
  isWaiting = true;
  const view = await call(`chat/${verb}`, { id: chat.id, ...body });
  isWaiting = false;
  if (!view) return false;
  chat = view;
  const { question } = view;
  fill($("question"), question && (question.kind === "intent" ? askIntent : askAction)(question));
  $("composer").hidden = Boolean(question);
  showMessages($("messages"), $("turn"), view.cards, say);
  $("undo").disabled = !view.can_undo;
  $("test").disabled = Boolean(question) || !view.cards.length;
  $("save").disabled = Boolean(question) || !view.unsaved;
  ($("question").querySelector(".primary") ?? $("text")).focus();
  if (view.outcome) announce(view.outcome, () => step("open"));
  if (verb === "say") loadNames(); // the bot's files may have been edited
  return true;
}

const say = (text) => step("say", { text, stepping: $("stepping").checked });
const guessButton = ({ name, confidence }, choose) =>
  button([name, el("small", ` ${confidence.toFixed(2)}`)], () => choose(name));

// The message as an example, and a menu that marks the selected words as an entity.
function annotator(annotated) {
  const input = field("Text with entities", annotated);
  const menu = el("select", ["Mark selection as…", ...names.entities].map((name) => new Option(name)));
  menu.ariaLabel = "Mark selection as";
  menu.onchange = () => {
    const words = input.value.slice(input.selectionStart, input.selectionEnd);
    if (words.trim()) input.setRangeText(words.replace(/\S(.*\S)?/, (w) => `[${w}](${menu.value})`));
    else notify("Select the entity's words first.", { isError: true });
    menu.selectedIndex = 0;
  };
  return [input, names.entities.length > 0 && menu];
}

function askIntent({ intent, ranking, annotated }) {
  const [text, menu] = annotator(annotated), name = field("Intent", intent ?? "", "intents");
  const confirm = (chosen = name.value) => step("intent", { intent: chosen, text: text.value });
  const others = ranking.filter((guess) => guess.name !== intent && names.intents.includes(guess.name));
  return [
    el("b", "Is this what was meant?"),
    form(confirm, text, menu),
    form(confirm, name, el("button.primary", "Confirm")),
    el("div.row", others.slice(0, 3).map((guess) => guessButton(guess, confirm))),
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
  (!chat.unsaved || confirm("Discard the corrections?")) && step("open", { id: "" });
onbeforeunload = (event) => void (chat.unsaved && event.preventDefault());
