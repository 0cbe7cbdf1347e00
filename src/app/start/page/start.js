// Starts a scan, shows how far it has got, and opens missions for review.

import { ask, byId, element, kept, showText } from "./dom.js";
import { pickFolder } from "./picker.js";

const POLL_MS = 1000;
const MAX_AREA_MIB = 24;
const STATES = {
  running: "Searching. You can review the alerts as they come.",
  done: "The search is done.",
  incomplete: "SOME FOOTAGE WAS NOT SEARCHED. It is named below.",
  stopped: "The search was stopped. Start it with the same card and name to go on.",
  failed: "THE SEARCH FAILED. The last line below says why.",
};
const fields = byId("scan").elements;
const inputs = kept("inputs", []);
/** Each mission's row is kept by its path, so that its tick outlasts a refresh of the list. */
const rows = new Map();
let [scan, hasQuit, isUnanswered] = [null, false, false];

/** Wraps something that the user does, so that they are told if it fails. */
const attempt = (act) => async (event) => {
  event.preventDefault();
  const trouble = byId("trouble");
  await act().then(() => showText(trouble), (error) => showText(trouble, error.message));
};

function setInputs(chosen) {
  inputs.value = chosen;
  inputs.keep();
  byId("inputs").textContent = chosen.map((input) => input.path).join(", ");
  const now = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString();
  if (chosen.length) fields.name.value = `${now.slice(0, 10)} ${now.slice(11, 16).replace(":", ".")} ${chosen[0].name.replace(/[^\p{L}\p{N} _-]/gu, "")}`.slice(0, 80).trim();
}

function addMission({ path, name }, isTicked) {
  if (!rows.has(path)) {
    rows.set(path, element("label", { title: path }, element("input", { type: "checkbox", value: path }), name));
    byId("missions").prepend(rows.get(path));
  }
  if (isTicked) rows.get(path).firstChild.checked = true;
}

function show(state) {
  scan = state.scan;
  byId("missions-folder").textContent = `New missions are kept in ${state.missions_folder}`;
  for (const mission of state.missions.toReversed()) addMission(mission);
  byId("begin").disabled = scan?.state === "running";
  byId("job").hidden = !scan;
  if (!scan) return;
  const { progress } = scan;
  showText(byId("job-state"), STATES[scan.state]);
  byId("job-state").className = ["failed", "incomplete"].includes(scan.state) ? "bad" : "";
  Object.assign(document.querySelector("progress"), { max: progress?.files ?? 1, value: progress?.begun ?? 0 });
  showText(byId("job-counts"), progress && `File ${progress.begun} of ${progress.files}. Alerts: ${progress.alerts}.`);
  showText(byId("job-lines"), scan.lines.join("\n"));
  byId("review-job").disabled = !progress;
  byId("stop").hidden = scan.state !== "running";
}

async function upload(file) {
  if (file.size > MAX_AREA_MIB << 20) throw new Error(`${file.name} is over the limit of ${MAX_AREA_MIB} MiB; export only the search area.`);
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror: () => onerror(reader.error) }).readAsDataURL(file));
  return { name: file.name, base64: String(reader.result).split(",")[1] ?? "" };
}

async function review(missions) {
  const { url } = await ask("api/review", { body: { missions, footage: inputs.value.map((input) => input.path) } });
  // The link is for a browser that refuses to open the tab.
  Object.assign(byId("opened").lastChild, { href: url, textContent: url });
  byId("opened").hidden = false;
  window.open(url, url);
}

byId("scan").onsubmit = attempt(async () => {
  const [area] = fields.area.files;
  const colour = fields.colour.value === "other" ? fields.other.value : fields.colour.value || null;
  const body = { inputs: inputs.value.map((input) => input.path), name: fields.name.value, area: area && (await upload(area)), colour, is_quick: fields.quick.checked };
  await ask("api/scan", { body });
  show(await ask("api/state"));
});
fields.colour.onchange = () => (fields.other.hidden = fields.colour.value !== "other");
byId("choose-card").onclick = attempt(() => pickFolder((folder) => !folder.is_mission).then((folder) => folder && setInputs([folder])));
byId("choose-mission").onclick = attempt(() => pickFolder((folder) => folder.is_mission).then((folder) => folder && addMission(folder, true)));
byId("review-job").onclick = attempt(() => review([scan.mission]));
byId("earlier").onsubmit = attempt(() => review([...byId("missions").querySelectorAll(":checked")].map((box) => box.value)));
byId("stop").onclick = attempt(() => ask("api/stop", { body: {} }).then(show));
byId("quit").onclick = attempt(async () => {
  if (scan?.state === "running") throw new Error("A search is running. Stop it first.");
  await ask("api/quit", { body: {} });
  hasQuit = true;
  document.body.replaceChildren(element("main", {}, "sarspot has stopped, and so have its review pages. You can close this tab."));
});

const first = await ask("api/state");
fields.colour.lastChild.before(...first.colours.map((colour) => element("option", {}, colour)));
setInputs(inputs.value.length ? inputs.value : first.given.filter((folder) => !folder.is_mission));
show(first);
for (const mission of first.given.filter((given) => given.is_mission)) addMission(mission, true);
setInterval(async () => {
  const state = !hasQuit && (await ask("api/state").catch(() => null));
  if (hasQuit) return;
  if (!state || isUnanswered) showText(byId("trouble"), !state && "sarspot does not answer. Start it again.");
  isUnanswered = !state;
  if (state) show(state);
}, POLL_MS);
