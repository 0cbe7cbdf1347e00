// Getting ready: segments, markers, the launch point, terrain, a base map and the particulars.

import { buttonById, byId, element, field, formById, inputById, showChildren, showText, showValue } from "../core/dom.js";
import { actionButton, attempt, notify } from "../core/notice.js";
import { query } from "../core/server.js";
import { state } from "../core/state.js";
import { send } from "../core/sync.js";
import { forPage, inDegrees } from "../core/words.js";
import { beginPicking } from "../map/picking.js";
import { isRunning, startJob } from "./jobs.js";
import { pickPath } from "./picker.js";

/** @import { Mission } from "../types.js" */

const MOST_ROWS = 200;
const PARTICULARS = /** @type {const} */ (["incident", "pilot", "notation"]);

/** @param {object} change */
export const edit = (change) => send("api/mission", change);

/** Without a flight's letter, it is the mission's. @param {string} [flight] */
export function pickLaunch(flight) {
  const words = flight ? `Press the map where flight ${flight} took off.` : "Press the map where the aircraft takes off.";
  beginPicking({ words, take: ([place]) => edit({ edit: "launch", place: inDegrees(place), flight }) });
}

/** Removing cannot be undone, so it takes a second press. @type {(name: string, facts: string) => HTMLElement} */
function row(name, facts) {
  const what = element("span", { className: "what" }, element("b", {}, name), element("span", { className: "hint" }, facts));
  const remove = actionButton("Remove", () => (remove.textContent === "Remove" ? (remove.textContent = "Really remove") : edit({ edit: "remove", name })));
  remove.onblur = () => (remove.textContent = "Remove");
  return element("li", {}, what, remove);
}

/** @param {Mission} mission */
function terrainInWords({ areas, has_terrain, terrain_trouble }) {
  const lacking = areas.filter((area) => !area.has_terrain).map((area) => area.name);
  if (terrain_trouble) return { className: "bad", words: forPage(terrain_trouble) };
  if (!has_terrain) return { className: "warn", words: "There is none yet. In hills, pins are then wrong, and no flight can be planned." };
  if (lacking.length) return { className: "warn", words: `It does not cover all of ${lacking.slice(0, 5).join(", ")}.` };
  return { className: "good", words: areas.length ? "It covers every segment." : "The mission has terrain." };
}

function showMission() {
  const { mission, coverage } = state;
  if (!mission) return;
  const sizes = new Map(coverage?.report.areas.map((area) => [area.name, `${area.area_ha.toFixed(2)} ha`]));
  const segments = mission.areas.slice(0, MOST_ROWS).map(({ name }) => [name, sizes.get(name) ?? ""]);
  const markers = mission.markers.slice(0, MOST_ROWS).map((marker) => [marker.name, inDegrees(marker)]);
  showChildren(byId("segments"), segments, () => segments.map(([name, facts]) => row(name, facts)));
  showChildren(byId("markers"), markers, () => markers.map(([name, facts]) => row(name, facts)));
  const terrain = terrainInWords(mission);
  byId("fetch-terrain").classList.toggle("primary", terrain.className !== "good");
  showText(Object.assign(byId("terrain-state"), { className: terrain.className }), terrain.words);
}

/** Each field is set only when the mission's own value changes, so that nothing that is being typed is lost. */
function showFields() {
  const { mission } = state;
  if (!mission) return;
  const fields = PARTICULARS.map((name) => ({ input: field(formById("particulars"), name), value: mission.particulars[name] }));
  for (const { input, value } of [...fields, { input: field(formById("launch"), "place"), value: mission.launch ? inDegrees(mission.launch) : "" }]) {
    if (input.dataset.served !== value) showValue(input, (input.dataset.served = value));
  }
}

function drawSegment() {
  const names = state.mission?.areas.map((area) => area.name) ?? [];
  let number = 1;
  while (names.includes(`Segment ${number}`)) number++;
  beginPicking({ words: "Press the map at each corner, in order.", name: `Segment ${number}`, take: (corners, name) => edit({ edit: "area", name, corners }) });
}

async function importFiles() {
  const input = inputById("map-file");
  const files = [...(input.files ?? [])];
  input.value = "";
  const told = [];
  for (const file of files) {
    /** @type {string[]} */
    const remarks = await send(`api/mission/file?${query({ name: file.name })}`, file);
    told.push(...remarks.map((remark) => `${file.name}: ${remark}.`));
  }
  notify(told.join(" "));
}

/** @type {(kind: "terrain" | "basemap", title: string, endings: string[]) => Promise<unknown>} */
async function useFile(kind, title, endings) {
  const entry = await pickPath(title, { endings, isFit: () => kind === "terrain" });
  return entry && startJob(kind, { order: kind, path: entry.path });
}

export function startPrepare() {
  const [launch, marker, particulars] = ["launch", "marker", "particulars"].map(formById);
  const addMarker = (/** @type {string} */ place) => edit({ edit: "marker", name: field(marker, "name").value, place }).then(() => (field(marker, "name").value = field(marker, "place").value = ""));
  byId("import").onclick = () => inputById("map-file").click();
  inputById("map-file").onchange = attempt(importFiles);
  byId("draw-segment").onclick = attempt(drawSegment);
  byId("pick-launch").onclick = attempt(() => pickLaunch());
  launch.onsubmit = attempt(() => edit({ edit: "launch", place: field(launch, "place").value }));
  byId("pick-marker").onclick = attempt(() => field(marker, "name").reportValidity() && beginPicking({ words: "Press the map where the marker goes.", take: ([place]) => addMarker(inDegrees(place)) }));
  marker.onsubmit = attempt(() => addMarker(field(marker, "place").value));
  particulars.onchange = particulars.onsubmit = attempt(() => edit({ edit: "particulars", ...Object.fromEntries(new FormData(particulars)) }));
  byId("fetch-terrain").onclick = attempt(() => startJob("terrain", { order: "fetch_terrain" }));
  byId("own-terrain").onclick = attempt(() => useFile("terrain", "Choose an elevation model, or a folder of them", ["hgt", "zip", "tif", "tiff"]));
  byId("own-basemap").onclick = attempt(() => useFile("basemap", "Choose the map", ["mbtiles", "tif", "tiff"]));
  state.on(["mission", "coverage"], showMission);
  state.on(["mission"], showFields);
  state.on(["jobs"], () => (buttonById("fetch-terrain").disabled = isRunning("terrain")));
}
