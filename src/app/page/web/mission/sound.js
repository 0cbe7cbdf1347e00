// Tones for a new alert and for new trouble, while a stream or a radio is running.

import { byId, press } from "../core/dom.js";
import { state } from "../core/state.js";

const NEW_ALERT_HZ = [880, 1320, 880, 1320];
export const TROUBLE_HZ = [330, 220];
/** @type {AudioContext | undefined} */
let audio;
let isMuted = false;

const isAudible = () => !isMuted && audio?.state === "running";

function showSound() {
  byId("sound").textContent = isAudible() ? "Sound is on" : "Turn sound on";
  press(byId("sound"), isAudible());
}

/** @param {number[]} tonesHz */
export function play(tonesHz) {
  if (!audio || !isAudible()) return;
  for (const [index, frequency] of tonesHz.entries()) {
    const [tone, startS] = [new OscillatorNode(audio, { frequency, type: "triangle" }), audio.currentTime + 0.18 * index];
    tone.connect(audio.destination);
    tone.start(startS);
    tone.stop(startS + 0.15);
  }
}

/** A browser makes no sound until the page has been touched. @param {Event} event */
function wake(event) {
  const isItsButton = event.target === byId("sound") && event.type === "click";
  if (byId("live").hidden) return;
  if (isItsButton) isMuted = isAudible();
  audio ??= Object.assign(new AudioContext(), { onstatechange: showSound });
  audio.resume().then(() => isItsButton && play(NEW_ALERT_HZ));
  showSound();
}

export function startSound() {
  for (const kind of ["click", "keydown"]) addEventListener(kind, wake);
  state.on(["arrival"], () => play(NEW_ALERT_HZ));
}
