// While a stream or a radio is running: the state of each aircraft and of the stream.

import { byId, element } from "../core/dom.js";
import { state } from "../core/state.js";
import { ago, forPage } from "../core/words.js";
import { TROUBLE_HZ, play } from "./sound.js";

/** @import { Aircraft, Live, Stream } from "../types.js" */
/** @typedef {{ name?: string, troubles: string[], facts?: string, isQuiet?: boolean }} Line */

/** These have had their tone. */
let heardTroubles = new Set();

/** @param {Stream} stream */
function streamFacts({ frames_searched, frames_skipped, fps, behind_s }) {
  const rate = fps ? ` It searches ${fps.toFixed(1)} a second, ${behind_s.toFixed(1)} s after they arrive.` : "";
  return frames_searched ? `Stream: ${frames_searched} frames searched, ${frames_skipped} skipped.${rate}` : "";
}

/** @param {Aircraft} aircraft */
function aircraftFacts(aircraft) {
  const facts = [
    aircraft.has_ended ? `Its scan ended ${ago(aircraft.heard_s_ago)}` : `Last heard ${ago(aircraft.heard_s_ago)}`,
    aircraft.above_launch_m !== null && `${aircraft.above_launch_m} m up`,
    aircraft.fps && `${aircraft.frames_searched} frames searched, ${aircraft.fps.toFixed(1)} a second`,
    aircraft.frames_skipped && `${aircraft.frames_skipped} passed over`,
    aircraft.colours?.added.length && `also searching for ${aircraft.colours.added.join(", ")}`,
    aircraft.alerts_waiting && `${aircraft.alerts_waiting} alerts on their way`,
    aircraft.alerts_held && `${aircraft.alerts_held} held back from the pilot, as near the launch`,
  ];
  return `${facts.filter(Boolean).join("; ")}.`;
}

/** @type {(live: Live) => Line[]} */
function linesOf({ aircraft, warnings, stream, has_radio }) {
  // What was last heard must not pass for how things are.
  if (state.trouble) return [{ troubles: [stream ? "sarspot does not answer, so the stream may not be searched." : "sarspot does not answer, so nothing is known of the aircraft."] }];
  return [
    ...(stream ? [{ troubles: stream.troubles, facts: streamFacts(stream) }] : []),
    ...(has_radio && !aircraft.length ? [{ troubles: ["No aircraft has been heard yet."], isQuiet: true }] : []),
    ...aircraft.map((craft) => ({ name: `Aircraft ${craft.system}:`, troubles: craft.troubles, facts: aircraftFacts(craft) })),
    ...warnings.map((warning) => ({ troubles: [warning] })),
  ];
}

/** Trouble comes first, and a phone shows nothing else of that line, so that no aircraft's is cut off. */
function showLive() {
  const lines = state.live ? linesOf(state.live) : [];
  const row = (/** @type {Line} */ { name, troubles, facts }) => {
    const heads = [name, ...troubles.map(forPage)].map((words) => words && element("b", {}, `${words} `));
    return element("p", { className: troubles.length ? "bad" : "good" }, ...heads, element("span", {}, facts));
  };
  byId("live").hidden = !state.live;
  byId("aircraft").replaceChildren(...lines.toSorted((a, b) => Math.sign(b.troubles.length) - Math.sign(a.troubles.length)).map(row));
  // They go without their numbers, so that a changing speed is not new trouble.
  const troubles = new Set(lines.flatMap((line) => (line.isQuiet ? [] : line.troubles.map((words) => line.name + words.replace(/\d/g, "")))));
  for (const job of state.jobs) if (job.state === "failed" && ["stream", "radio"].includes(job.kind)) troubles.add(job.kind);
  if ([...troubles].some((trouble) => !heardTroubles.has(trouble))) play(TROUBLE_HZ);
  heardTroubles = troubles;
}

export function startLive() {
  state.on(["live", "trouble"], showLive);
}
