// The box in which the visitor writes, and adds a picture or documents.

import { Attachments } from "./attachments.js";
import { config, labels } from "./config.js";
import { byId } from "./dom.js";
import { shrunk } from "./pictures.js";
import { recall, remember } from "./storage.js";

const [form, text, button, preview] = ["composer", "text", "send", "preview"].map(byId);

export function setUpComposer(send) {
  const draft = recall().composer ?? {};
  const documents = new Attachments(config.max_files, draft.files);
  let image = null;

  function refresh() {
    preview.hidden = !image;
    if (image) preview.querySelector("img").src = image;
    const files = documents.addresses;
    button.disabled = documents.isBusy || !(text.value.trim() || image || files.length);
    text.style.height = "";
    if (text.value && text.scrollHeight) text.style.height = `${text.scrollHeight}px`;
    remember({ composer: { text: text.value, files } });
  }

  async function setPicture(file) {
    image = file ? await shrunk(file).catch(() => null) : null;
    byId("notice").textContent = file && !image ? labels.bad_picture : "";
    refresh();
  }

  function take(files) {
    const isPicture = ({ type }) => config.pictures && (type.startsWith("image/") || !config.max_files);
    if (files.some(isPicture)) setPicture(files.find(isPicture));
    documents.add(files.filter((file) => !isPicture(file)));
    text.focus();
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (button.disabled) return;
    send({ text: text.value.trim(), images: image ? [image] : [], files: documents.addresses });
    text.value = "";
    documents.clear();
    setPicture(null);
  };
  text.onkeydown = (event) => {
    // Safari ends a composition before its Enter arrives, and marks that with code 229 alone.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.oninput = refresh;
  preview.after(documents.node);
  preview.querySelector("button").onclick = () => {
    setPicture(null);
    text.focus();
  };
  text.value ||= draft.text ?? ""; // on a slow line, the visitor may have typed before this script came
  refresh();
  if (config.pictures || config.max_files) offerFiles(take);
}

// By the button, by pasting or by dropping.
function offerFiles(take) {
  const [attach, chooser] = ["attach", "file"].map(byId);
  attach.hidden = false;
  attach.onclick = () => chooser.click();
  if (config.max_files) {
    attach.title = attach.ariaLabel = labels.add_file;
    Object.assign(chooser, { accept: "", multiple: config.max_files > 1 });
  }
  chooser.onchange = () => {
    take([...chooser.files]);
    chooser.value = "";
  };
  text.onpaste = document.ondrop = (event) => {
    const { files, types } = event.clipboardData ?? event.dataTransfer;
    if (!files.length || types.includes("text/plain")) return;
    event.preventDefault();
    take([...files]);
  };
  document.ondragover = (event) => event.preventDefault();
}
