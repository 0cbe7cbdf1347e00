// Adds a card, a log, a live stream or a radio to the mission.

import { buttonById, byId, element, field, formById, numberIn, showChildren, showText } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { attempt } from "../core/notice.js";
import { ask } from "../core/server.js";
import { state } from "../core/state.js";
import { send } from "../core/sync.js";
import { isRunning, startJob } from "./jobs.js";
import { pickPath } from "./picker.js";

/** @import { Entry, Home } from "../types.js" */

const LOG_ENDINGS = ["tlog", "bin", "ulg", "csv", "gpx", "srt", "log"];
const scan = formById("scan");
/** @type {Entry[]} */
let inputs = [];
let hasAskedHome = false;

/** @param {Entry[]} chosen */
function setInputs(chosen) {
  inputs = chosen;
  showText(byId("inputs"), chosen.map((entry) => entry.path).join(", "));
}

function chosenColour() {
  const { value } = field(scan, "colour");
  return value === "other" ? field(scan, "other").value : value || null;
}

function showColours() {
  const named = (state.mission?.colours ?? []).map((name) => [name, name === "any" ? "Any that is rare" : name]);
  const options = [["", "None"], ...named, ["other", "Another colour"]];
  showChildren(field(scan, "colour"), options, () => options.map(([value, words]) => element("option", { value }, words)));
}

async function takeRights() {
  const { isOperator, hasHome } = state.rights;
  byId("not-operator").hidden = isOperator;
  buttonById("begin").disabled = isRunning("scan");
  if (hasAskedHome || !isOperator || !hasHome) return;
  hasAskedHome = true;
  /** @type {?Home} */
  const home = await ask("api/home").catch(() => null);
  if (!inputs.length) setInputs(home?.dropped ?? []);
}

async function listLinks() {
  /** @type {string[]} */
  const ports = await ask("api/serial-ports").catch(() => []);
  const links = [...ports.map((port) => `serial:${port}:57600`), "udpin:127.0.0.1:14445"];
  showChildren(byId("links"), links, () => links.map((value) => element("option", { value })));
}

export function startSearch() {
  const [log, watch, radio] = ["log", "watch", "radio"].map(formById);
  const showJob = () => (byId("search").scrollTo(0, 0), byId("search").scrollIntoView());
  setInputs([]);
  byId("choose-card").onclick = attempt(() => pickPath("Choose the card or folder", {}).then((entry) => entry && setInputs([entry])));
  scan.onchange = () => (byId("other-colour").hidden = field(scan, "colour").value !== "other");
  scan.onsubmit = attempt(() => startJob("scan", { order: "scan", inputs: inputs.map((entry) => entry.path), is_quick: field(scan, "quick").checked, colour: chosenColour() }));
  log.onsubmit = attempt(async () => {
    const entry = await pickPath("Choose the log, or a folder of geotagged photos", { endings: LOG_ENDINGS });
    if (entry) await startJob("log", { order: "log", path: entry.path, fov_deg: numberIn(field(log, "fov")) }).then(showJob);
  });
  watch.onsubmit = attempt(async () => {
    const [source, link] = ["source", "link"].map((name) => field(watch, name).value.trim());
    await startJob("stream", { order: "stream", source, link: link || null, fov_deg: numberIn(field(watch, "fov")), colour: chosenColour() });
    go("live");
  });
  radio.onsubmit = attempt(() => startJob("radio", { order: "radio", link: field(radio, "link").value.trim() }).then(() => go("map")));
  for (const form of [watch, radio]) field(form, "link").onfocus = listLinks;
  byId("find-footage").onclick = attempt(() => pickPath("Where are the photos now?", {}).then((entry) => entry && send("api/footage", entry.path)));
  state.on(["mission"], showColours);
  state.on(["rights"], takeRights);
}
