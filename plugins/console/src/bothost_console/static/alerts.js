// Get an operator's attention, even when the page is in the background.

import { $ } from "./dom.js";
import { visitorName } from "./format.js";
import { address } from "./route.js";

const permission = () => globalThis.Notification?.permission;
let sound;

export function offerAlerts() {
  $("alerts").hidden = permission() !== "default";
  $("alerts").onclick = () => Notification.requestPermission().then(offerAlerts);
}

function chime() {
  if (!navigator.userActivation?.hasBeenActive) return; // the browser would refuse
  sound ??= new AudioContext();
  const tone = new OscillatorNode(sound, { frequency: 880 }), volume = new GainNode(sound, { gain: 0.08 });
  volume.gain.setTargetAtTime(0, sound.currentTime, 0.12);
  tone.connect(volume).connect(sound.destination);
  tone.start();
  tone.stop(sound.currentTime + 0.6);
}

// It leaves out what the visitor wrote, as a locked screen may show it.
export function alertTo({ conversation_id: id, name, status }) {
  chime();
  if (permission() !== "granted" || document.hasFocus()) return;
  const title = `${name ?? visitorName(id)} ${status === "waiting" ? "is waiting for a person" : "has written"}`;
  try {
    new Notification(title, { tag: id }).onclick = () => {
      focus();
      location.hash = address({ view: "inbox", open: id });
    };
  } catch {} // phones allow only a service worker's
}
