// While `sarspot ground` or `watch` serves the page: the state of each aircraft or of the stream, and a sound for what is new.

import { byId, element } from "./dom.js";

const NEW_ALERT_HZ = [880, 1320, 880, 1320];
const TROUBLE_HZ = [330, 220];

export class Live {
  #audio;
  #troubles = new Set();
  #isMuted = false;
  #isStream = false;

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

  show({ aircraft, warnings, stream }) {
    this.#isStream = Boolean(stream);
    byId("live").hidden = false;
    const lines = aircraft.map((craft) => line(craft.troubles.length, summary(craft), craft.troubles));
    if (stream) lines.unshift(line(!stream.is_running || stream.troubles.length, streamSummary(stream), stream.troubles));
    else if (!aircraft.length) lines.push(line(true, "No aircraft has been heard yet.", []));
    byId("aircraft").replaceChildren(...lines, ...warnings.map((warning) => line(true, "", [warning])));
    // Without its numbers, so that a changing speed is not new trouble.
    const troubles = new Set(aircraft.flatMap((craft) => craft.troubles.map((words) => craft.system + words.replace(/\d/g, ""))));
    for (const warning of [...warnings, ...(stream?.troubles ?? [])]) troubles.add(warning.replace(/\d/g, ""));
    if ([...troubles].some((trouble) => !this.#troubles.has(trouble))) this.#play(TROUBLE_HZ);
    this.#troubles = troubles;
  }

  /** What was last heard must not pass for how things are. */
  lose() {
    const words = this.#isStream ? "sarspot watch does not answer, so nothing is being searched." : "sarspot ground does not answer, so nothing is known of the aircraft.";
    byId("aircraft").replaceChildren(line(true, "", [words]));
    if (!this.#troubles.has("lost")) this.#play(TROUBLE_HZ);
    this.#troubles.add("lost");
  }

  soundNewAlert() {
    this.#play(NEW_ALERT_HZ);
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

function streamSummary({ frames_searched, frames_skipped, fps, behind_s }) {
  const rate = fps ? ` It searches ${fps.toFixed(1)} a second, ${behind_s.toFixed(1)} s after they arrive.` : "";
  return frames_searched ? `Stream: ${frames_searched} frames searched, ${frames_skipped} skipped.${rate}` : "";
}

function summary(aircraft) {
  const ago = aircraft.heard_s_ago < 120 ? `${aircraft.heard_s_ago} s` : `${Math.floor(aircraft.heard_s_ago / 60)} min`;
  const facts = [
    aircraft.has_ended ? `its scan ended ${ago} ago` : `last heard ${ago} ago`,
    aircraft.above_launch_m !== null && `${aircraft.above_launch_m} m up`,
    aircraft.fps && `${aircraft.frames_searched} frames searched, ${aircraft.fps.toFixed(1)} a second`,
    aircraft.frames_skipped && `${aircraft.frames_skipped} passed over`,
    aircraft.alerts_waiting && `${aircraft.alerts_waiting} alerts on their way`,
    aircraft.alerts_held && `${aircraft.alerts_held} held back from the pilot, as near the launch`,
  ];
  return `Aircraft ${aircraft.system}: ${facts.filter(Boolean).join("; ")}.`;
}
