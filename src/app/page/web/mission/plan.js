// The form for the next flight's plan. The plan is drawn on the map, and that very plan is offered as files.

import { byId, colourKey, element, field, formById, numberIn } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { actionButton, attempt } from "../core/notice.js";
import { ask, download } from "../core/server.js";
import { state } from "../core/state.js";
import { causeOf } from "../core/words.js";
import { chosenAircraft, showAircraft, startAircraft } from "./plan_aircraft.js";
import { chosenGround, showGround, startGround } from "./plan_ground.js";
import { pickLaunch } from "./prepare.js";

/** @import { Point } from "../types.js" */
/** @typedef {{ geometry: { coordinates: Point[] }, properties: { flight: number, length_m: number, time_s: number } }} Battery */
/** @typedef {{ id: number, formats: (keyof typeof FORMATS)[], drawing: { summary: string[], is_flyable: boolean, features: Battery[] } }} Plan */

const FORMATS = { qgc: "QGroundControl", waypoints: "Mission Planner", kmz: "DJI", geojson: "GeoJSON" };
/** White letters read on each, and people who are colour-blind can tell neighbours apart. */
const COLOURS = ["#0b57c9", "#c2410c", "#0f766e", "#a21caf", "#7c5e00", "#be123c", "#475569"];
const [form, outcome] = [formById("plan-form"), byId("plan-outcome")];
/** This stands for the latest change to the form. */
let turn = 0;
let shownLaunch = "";

/** @param {Battery} battery */
const colourOf = ({ properties }) => COLOURS[(properties.flight - 1) % COLOURS.length];

/** A plan must not outlive the answers that it was made for. */
function clear() {
  turn++;
  outcome.hidden = true;
  if (state.routes.length) state.set({ routes: [] });
}

/** @type {(plan: Plan, battery: Battery) => HTMLElement} */
function batteryRow({ id, formats, drawing }, battery) {
  const { flight, length_m, time_s } = battery.properties;
  const files = formats.map((format) => actionButton(FORMATS[format], () => download(`api/plans/${id}/${flight}/${format}`)));
  const title = element("b", {}, colourKey(colourOf(battery)), `Battery ${flight}: ${length_m} m, ${Math.ceil(time_s / 60)} min`);
  return element("li", {}, title, drawing.is_flyable && element("div", { className: "buttons" }, ...files));
}

/** @param {Plan} plan */
function show(plan) {
  const { summary, features, is_flyable } = plan.drawing;
  const noTerrain = "A route without terrain could run into a hill. Fetch the terrain, or tick that the ground is level, and draw the plan again.";
  const advice = is_flyable ? [] : [element("p", { className: "warn" }, noTerrain), actionButton("Get the terrain", () => go("prepare"))];
  const batteries = element("ul", { className: "rows" }, ...features.map((battery) => batteryRow(plan, battery)));
  outcome.replaceChildren(element("h2", {}, "The plan"), ...advice, batteries, ...summary.map((words) => element("p", {}, words)));
  outcome.scrollIntoView({ block: "nearest" });
  const route = (/** @type {Battery} */ battery) => ({ colour: colourOf(battery), number: battery.properties.flight, places: battery.geometry.coordinates.map(([lon, lat]) => ({ lat, lon })) });
  state.set({ routes: features.map(route) });
}

async function draw() {
  const myTurn = ++turn;
  const [overlap_percent, slant_deg] = ["overlap", "slant"].map((name) => numberIn(field(form, name)));
  const [is_only_what_is_left, is_crosswise, is_level] = ["after", "crosswise", "level"].map((name) => field(form, name).checked);
  Object.assign(outcome, { hidden: false, textContent: "Planning…" });
  try {
    const body = { ...chosenAircraft(), ...(await chosenGround()), overlap_percent, slant_deg, is_only_what_is_left, is_crosswise, is_level };
    /** @type {Plan} */
    const plan = await ask("api/plans", { body });
    if (myTurn === turn) show(plan);
  } catch (error) {
    if (myTurn === turn) outcome.replaceChildren(element("p", { className: "bad" }, `No plan. ${causeOf(error)}`));
  }
}

function takeMission() {
  showGround();
  showAircraft();
  const launch = JSON.stringify([state.mission?.names, state.mission?.launch, field(form, "segment").value]);
  if (launch !== shownLaunch) clear();
  shownLaunch = launch;
}

export function startPlan() {
  startAircraft();
  startGround(clear);
  form.oninput = () => (clear(), takeMission());
  form.onsubmit = attempt(draw);
  byId("plan-launch").onclick = attempt(() => pickLaunch());
  state.on(["mission"], takeMission);
}
