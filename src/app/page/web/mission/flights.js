// The mission's flights, each with what can still be done for it.

import { byId, element, showChildren } from "../core/dom.js";
import { actionButton } from "../core/notice.js";
import { alerts, state } from "../core/state.js";
import { clockText, count } from "../core/words.js";
import { startJob } from "./jobs.js";
import { pickLaunch } from "./prepare.js";

/** @import { Flight, FlightState } from "../types.js" */

const KINDS = { scan: "from a card", flight: "searched live", received: "over the radio" };
const STATES = { done: "searched", unfinished: "UNFINISHED", running: "being searched" };

/** @param {FlightState} flightState */
export const stateChip = (flightState) => element("span", { className: `chip ${flightState}` }, STATES[flightState]);

function showLogForm() {
  Object.assign(byId("add-log"), { open: true }).querySelector("button")?.focus();
}

/** @param {Flight} flight */
function buttonsFor({ letter, kind, state: flightState, heights_m, level_frames, unplaced_frames, launch }) {
  const [{ isOperator }, isIdle, isHere] = [state.rights, flightState !== "running", kind !== "received" || Boolean(heights_m)];
  const isOnLevelGround = isIdle && level_frames > 0 && state.mission?.has_terrain;
  const lacksPoses = isIdle && isHere && unplaced_frames > 0;
  const buttons = [
    isOperator && flightState === "unfinished" && actionButton("Continue", () => startJob("scan", { order: "continue", flight: letter }), "primary"),
    isOperator && flightState === "done" && isHere && actionButton("Search again, thoroughly", () => startJob("scan", { order: "scan_again", flight: letter })),
    isOperator && lacksPoses && actionButton("Add its log", showLogForm),
    isOnLevelGround && actionButton("Set its launch point", () => pickLaunch(letter)),
    isOnLevelGround && launch && actionButton("Place it again", () => startJob("placing", { order: "place_again" })),
  ];
  const troubles = [isOnLevelGround && "Its pins take the ground to be level.", lacksPoses && `Frames without a position: ${unplaced_frames}.`].filter(Boolean);
  return [troubles.length > 0 && element("p", { className: "warn buttons" }, troubles.join(" ")), element("div", { className: "buttons" }, ...buttons)];
}

/** @type {(flight: Flight, alertCount: number) => HTMLElement} */
function row(flight, alertCount) {
  const heights = flight.heights_m && `${[...new Set(flight.heights_m.map(Math.round))].join(" to ")} m up`;
  const facts = [KINDS[flight.kind], flight.kind !== "received" && count(flight.frames, "frame"), count(alertCount, "alert"), heights].filter(Boolean);
  const title = element("b", {}, `Flight ${flight.letter}, ${flight.last_s === null ? `added ${clockText(flight.first_s).slice(0, 10)}` : clockText(flight.first_s).slice(0, 16)}`);
  const what = element("span", { className: "what" }, title, element("span", { className: "hint" }, facts.join(", ")));
  return element("li", {}, what, flight.kind !== "received" && stateChip(flight.state), ...buttonsFor(flight));
}

function showFlights() {
  if (state.view !== "search") return;
  const flights = state.mission?.flights ?? [];
  const counts = flights.map(({ uid }) => [...alerts.all.values()].filter((alert) => alert.uid === uid).length);
  const rows = () => (flights.length ? flights.map((flight, index) => row(flight, counts[index])) : [element("li", { className: "hint" }, "There is none yet.")]);
  showChildren(byId("flights"), [flights, counts, state.rights, state.mission?.has_terrain], rows);
}

export function startFlights() {
  state.on(["mission", "alerts", "view", "rights"], showFlights);
}
