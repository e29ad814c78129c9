// Makes a visitor's picture small enough to send.

import { el } from "./dom.js";

const SIDES = [1568, 1024, 640];
const MAX_CHARACTERS = 900_000; // a request may have 1 MiB

// Drawing it anew also drops what the camera noted, such as the place.
export async function shrunk(file) {
  const bitmap = await createImageBitmap(file);
  for (const side of SIDES) {
    const scale = Math.min(1, side / Math.max(bitmap.width, bitmap.height));
    const [width, height] = [bitmap.width, bitmap.height].map((size) => Math.ceil(size * scale));
    const canvas = el("canvas", { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
    pen.fillRect(0, 0, width, height);
    pen.drawImage(bitmap, 0, 0, width, height);
    const address = canvas.toDataURL("image/jpeg", 0.85);
    if (address.length < MAX_CHARACTERS) return address;
  }
  return null;
}
