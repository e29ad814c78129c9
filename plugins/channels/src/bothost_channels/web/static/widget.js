// Adds a button to any page that opens the chat in a frame.

(async () => {
  const home = new URL(".", document.currentScript.src);
  const own = (name) => new URL(`webhooks/web/${name}`, home);
  let config, paint;
  try {
    [config, { paint }] = await Promise.all([
      fetch(own("config")).then((response) => response.json()),
      import(own("color.js")),
    ]);
  } catch {
    console.error(`The chat cannot be shown here. Serve the bot with --cors ${location.origin}`);
    return;
  }
  if (!document.body) await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const host = make("bothost-chat", { hidden: true });
  const style = make("link", { rel: "stylesheet", href: own("widget.css") });
  const frame = make("iframe", { title: config.title, hidden: true });
  const launcher = make("button", { ariaLabel: config.labels.open, ariaExpanded: "false" });

  function show(isOpen) {
    // Nothing of the chat is loaded, or stored in the browser, until it is first opened.
    frame.src ||= new URL("?widget", home);
    frame.hidden = !isOpen;
    launcher.ariaExpanded = String(isOpen);
    launcher.ariaLabel = isOpen ? config.labels.close : config.labels.open;
    launcher.classList.remove("news");
    (isOpen ? frame : launcher).focus();
    if (isOpen) frame.contentWindow.postMessage("open", "*");
  }

  style.onload = () => (host.hidden = false);
  launcher.onclick = () => show(frame.hidden);
  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data === "close") show(false);
    if (data === "news") launcher.classList.toggle("news", frame.hidden);
  });
  paint(host, config.color);
  host.attachShadow({ mode: "open" }).append(style, frame, launcher);
  document.body.append(host);
})();
