// The form for the next flight's plan. The plan is drawn on the map, and that very plan is offered as files.

import { byId, colourKey, element, field, formById, numberIn, showChildren, showValue } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { actionButton, attempt } from "../core/notice.js";
import { ask, download } from "../core/server.js";
import { state } from "../core/state.js";
import { kept } from "../core/storage.js";
import { causeOf } from "../core/words.js";
import { edit, pickLaunch } from "./prepare.js";

/** @import { Point } from "../types.js" */
/** @typedef {{ geometry: { coordinates: Point[] }, properties: { flight: number, length_m: number, time_s: number } }} Battery */
/** @typedef {{ id: number, drawing: { summary: string[], is_flyable: boolean, features: Battery[] } }} Plan */

const FORMATS = { qgc: "QGroundControl", waypoints: "Mission Planner", kmz: "DJI", geojson: "GeoJSON" };
/** White letters read on each, and people who are colour-blind can tell neighbours apart. */
const COLOURS = ["#0b57c9", "#c2410c", "#0f766e", "#a21caf", "#7c5e00", "#be123c", "#475569"];
const AIRCRAFT_FIELDS = ["fov", "size", "height", "battery"];
const [form, outcome] = [formById("plan-form"), byId("plan-outcome")];
const aircraft = kept(localStorage, "aircraft", /** @type {Record<string, string>} */ ({}));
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
function batteryRow({ id, drawing }, battery) {
  const { flight, length_m, time_s } = battery.properties;
  const files = Object.entries(FORMATS).map(([format, words]) => actionButton(words, () => download(`api/plans/${id}/${flight}/${format}`)));
  const title = element("b", {}, colourKey(colourOf(battery)), `Battery ${flight}: ${length_m} m, ${Math.ceil(time_s / 60)} min`);
  return element("li", {}, title, drawing.is_flyable && element("div", { className: "buttons" }, ...files));
}

/** @param {Plan} plan */
function show(plan) {
  const { summary, features, is_flyable } = plan.drawing;
  const noTerrain = "A route without terrain could run into a hill. Fetch the terrain, or tick that the segment is level, and draw the plan again.";
  const advice = is_flyable ? [] : [element("p", { className: "warn" }, noTerrain), actionButton("Get the terrain", () => go("prepare"))];
  const batteries = element("ul", { className: "rows" }, ...features.map((battery) => batteryRow(plan, battery)));
  outcome.replaceChildren(element("h2", {}, "The plan"), ...advice, batteries, ...summary.map((words) => element("p", {}, words)));
  outcome.scrollIntoView({ block: "nearest" });
  const route = (/** @type {Battery} */ battery) => ({ colour: colourOf(battery), number: battery.properties.flight, places: battery.geometry.coordinates.map(([lon, lat]) => ({ lat, lon })) });
  state.set({ routes: features.map(route) });
}

async function draw() {
  const [myTurn, segment, factor] = [++turn, field(form, "segment").value, numberIn(field(form, "cover"))];
  const [fov_deg, most_height_m, battery_minutes] = ["fov", "height", "battery"].map((name) => numberIn(field(form, name)));
  const [is_only_what_is_left, is_thermal, is_level] = ["after", "thermal", "level"].map((name) => field(form, name).checked);
  Object.assign(aircraft, { value: Object.fromEntries(AIRCRAFT_FIELDS.map((name) => [name, field(form, name).value])) }).keep();
  Object.assign(outcome, { hidden: false, textContent: "Planning…" });
  try {
    // The segment keeps the factor, so that the map and the debrief count with the same.
    if (factor !== chosenArea()?.cover_factor) await edit({ edit: "cover_factor", name: segment, factor });
    const body = { segment, fov_deg, size: field(form, "size").value, most_height_m, battery_minutes, is_only_what_is_left, is_thermal, is_level };
    /** @type {Plan} */
    const plan = await ask("api/plans", { body });
    if (myTurn === turn) show(plan);
  } catch (error) {
    if (myTurn === turn) outcome.replaceChildren(element("p", { className: "bad" }, `No plan. ${causeOf(error)}`));
  }
}

const chosenArea = () => state.mission?.areas.find((area) => area.name === field(form, "segment").value);

function showSegment() {
  const [area, cover] = [chosenArea(), field(form, "cover")];
  const served = JSON.stringify([area?.name, area?.cover_factor]);
  if (cover.dataset.served !== served) showValue(cover, String(area?.cover_factor ?? ""));
  cover.dataset.served = served;
  byId("level-row").hidden = Boolean(area?.has_terrain);
}

function takeMission() {
  const [names, menu] = [state.mission?.areas.map((area) => area.name) ?? [], field(form, "segment")];
  const chosen = menu.value;
  showChildren(menu, names, () => names.map((name) => element("option", { value: name, selected: name === chosen }, name)));
  [form.hidden, byId("no-segment").hidden] = [!names.length, names.length > 0];
  const launch = JSON.stringify([state.mission?.names, state.mission?.launch, menu.value]);
  if (launch !== shownLaunch) clear();
  shownLaunch = launch;
  showSegment();
}

export function startPlan() {
  for (const [name, value] of Object.entries(aircraft.value)) field(form, name).value = value;
  form.oninput = () => (clear(), takeMission());
  form.onsubmit = attempt(draw);
  byId("plan-launch").onclick = attempt(() => pickLaunch());
  state.on(["mission"], takeMission);
}
