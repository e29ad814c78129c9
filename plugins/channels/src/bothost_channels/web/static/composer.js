// The box in which the visitor writes, and adds a picture.

import { config, labels } from "./config.js";
import { el } from "./dom.js";

const PICTURE_SIDES = [1568, 1024, 640];
const PICTURE_CHARACTERS = 900_000; // a request may have 1 MiB

export function setUpComposer(form, send) {
  const [text, file, attach, preview, notice, button] = ["text", "file", "attach", "preview", "notice", "send"]
    .map((id) => document.getElementById(id));
  let image = null;

  function refresh() {
    preview.hidden = !image;
    if (image) preview.querySelector("img").src = image;
    button.disabled = !(text.value.trim() || image);
    text.style.height = "";
    if (text.value) text.style.height = `${text.scrollHeight}px`;
  }

  async function choose(chosen) {
    image = chosen ? await shrunk(chosen).catch(() => null) : null;
    notice.textContent = chosen && !image ? labels.bad_picture : "";
    file.value = "";
    refresh();
    text.focus();
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (button.disabled) return;
    send({ text: text.value.trim(), images: image ? [image] : [] });
    text.value = "";
    choose(null);
  };
  text.oninput = refresh;
  refresh(); // on a slow line, the visitor may have typed before this script came
  text.onkeydown = (event) => {
    // Safari ends a composition before its Enter arrives, and marks that with code 229 alone.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };

  if (!config.pictures) return;
  attach.hidden = false;
  attach.onclick = () => file.click();
  file.onchange = () => choose(file.files[0]);
  preview.querySelector("button").onclick = () => choose(null);
  const take = (event) => {
    const { files, types } = event.clipboardData ?? event.dataTransfer;
    if (!files.length || types.includes("text/plain")) return;
    event.preventDefault();
    choose(files[0]);
  };
  text.onpaste = document.ondrop = take;
  document.ondragover = (event) => event.preventDefault();
}

// Drawing it anew also drops what the camera noted, such as the place.
async function shrunk(file) {
  const bitmap = await createImageBitmap(file);
  for (const side of PICTURE_SIDES) {
    const scale = Math.min(1, side / Math.max(bitmap.width, bitmap.height));
    const [width, height] = [bitmap.width, bitmap.height].map((size) => Math.ceil(size * scale));
    const canvas = el("canvas", { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
    pen.fillRect(0, 0, width, height);
    pen.drawImage(bitmap, 0, 0, width, height);
    const address = canvas.toDataURL("image/jpeg", 0.85);
    if (address.length < PICTURE_CHARACTERS) return address;
  }
  return null;
}
