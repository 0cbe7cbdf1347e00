// While `sarspot ground` serves the page: each aircraft's state, and a sound for what is new.

import { element } from "./gallery.js";

const byId = (id) => document.getElementById(id);
const NEW_ALERT_HZ = [880, 1320, 880, 1320];
const TROUBLE_HZ = [330, 220];

export class Live {
  #audio;
  #alerts;
  #troubles = new Set();
  #isMuted = false;

  constructor() {
    // A browser makes no sound until the page has been touched.
    const wake = (event) => {
      if (byId("live").hidden) return;
      if (event.target === byId("sound")) this.#isMuted = this.#isAudible;
      this.#audio ??= Object.assign(new AudioContext(), { onstatechange: () => this.#showSound() });
      this.#audio.resume().then(() => event.target === byId("sound") && this.#play(NEW_ALERT_HZ));
      this.#showSound();
    };
    for (const kind of ["click", "keydown"]) addEventListener(kind, wake);
  }

  get #isAudible() {
    return !this.#isMuted && this.#audio?.state === "running";
  }

  #showSound() {
    Object.assign(byId("sound"), { textContent: this.#isAudible ? "Sound is on" : "Turn sound on", ariaPressed: this.#isAudible });
  }

  show({ aircraft, warnings }) {
    byId("live").hidden = false;
    const lines = aircraft.map((own) => line(own.troubles.length, summary(own), own.troubles));
    if (!aircraft.length) lines.push(line(true, "No aircraft has been heard yet.", []));
    byId("aircraft").replaceChildren(...lines, ...warnings.map((warning) => line(true, "", [warning])));
    // Without its numbers, so that a changing speed is not new trouble.
    const troubles = new Set(aircraft.flatMap((own) => own.troubles.map((words) => own.system + words.replace(/\d/g, ""))));
    if ([...troubles].some((trouble) => !this.#troubles.has(trouble))) this.#play(TROUBLE_HZ);
    this.#troubles = troubles;
  }

  /** What was last heard must not pass for how things are. */
  lose() {
    byId("aircraft").replaceChildren(line(true, "", ["sarspot ground does not answer, so nothing is known of the aircraft."]));
    if (!this.#troubles.has("lost")) this.#play(TROUBLE_HZ);
    this.#troubles.add("lost");
  }

  /** The strongest of those that are new since the last call. */
  findNew(alerts) {
    const name = (alert) => `${alert.uid}/${alert.id}`;
    const fresh = this.#alerts && alerts.find((alert) => !this.#alerts.has(name(alert)));
    this.#alerts = new Set(alerts.map(name));
    if (fresh) this.#play(NEW_ALERT_HZ);
    return fresh;
  }

  #play(tonesHz) {
    if (!this.#isAudible) return;
    tonesHz.forEach((frequency, index) => {
      const [tone, startS] = [new OscillatorNode(this.#audio, { frequency, type: "triangle" }), this.#audio.currentTime + 0.18 * index];
      tone.connect(this.#audio.destination);
      tone.start(startS);
      tone.stop(startS + 0.15);
    });
  }
}

function line(isBad, text, troubles) {
  const item = element("p", { className: isBad ? "bad" : "good", textContent: text });
  item.append(...troubles.map((textContent) => element("b", { textContent })));
  return item;
}

function summary(own) {
  const ago = own.heard_s_ago < 120 ? `${own.heard_s_ago} s` : `${Math.floor(own.heard_s_ago / 60)} min`;
  const facts = [
    own.has_ended ? `its scan ended ${ago} ago` : `last heard ${ago} ago`,
    own.above_launch_m !== null && `${own.above_launch_m} m up`,
    own.fps && `${own.frames_searched} frames searched, ${own.fps.toFixed(1)} a second`,
    own.frames_skipped && `${own.frames_skipped} passed over`,
    own.alerts_waiting && `${own.alerts_waiting} alerts on their way`,
    own.alerts_held && `${own.alerts_held} held back at launch`,
  ];
  return `Aircraft ${own.system}: ${facts.filter(Boolean).join("; ")}.`;
}
