// Holds the alerts and which one is chosen, and keeps the parts of the page in step.

import { showAreas } from "./areas.js";
import { Detail } from "./detail.js";
import { Gallery, element } from "./gallery.js";
import { Live } from "./live.js";
import { FlightMap } from "./map.js";
import { Planner } from "./plan.js";
import { Saver } from "./saving.js";

const POLL_MS = 4000;
const LIVE_POLL_MS = 700;
const TIMEOUT_MS = 30000;
const byId = (id) => document.getElementById(id);

let results = { alerts: [] };
/** Those that the filter let through. A verdict does not take one out, so that it can be undone. */
let listed = [];
let chosen = null;
let isLive = false;

const saver = new Saver(({ status, trouble }) => {
  byId("saved").textContent = status;
  showTrouble(trouble);
});
const detail = new Detail({ judge, annotate: (note) => change(chosen, { note }) });
const live = new Live();
const map = new FlightMap(byId("map"), choose);
new Planner(byId("plan"), (flights) => map.setPlan(flights));
const gallery = new Gallery(byId("gallery"), (alert) => {
  choose(alert);
  byId("detail").scrollIntoView({ block: "nearest" });
});

function showTrouble(text) {
  Object.assign(byId("trouble"), { textContent: text, hidden: !text });
}

function choose(alert) {
  chosen = alert;
  if (alert && byId("new").dataset.title === alert.title) byId("new").hidden = true;
  detail.show(alert);
  gallery.choose(alert);
  map.choose(alert);
}

function move(steps) {
  const next = listed[listed.indexOf(chosen) + steps];
  if (next) choose(next);
}

function change(alert, fields) {
  show(Object.assign(alert, fields));
  showCounts();
  saver.save(alert, fields);
}

/** Dismissing moves on. Confirming stays, since the position is wanted next. */
function judge(verdict) {
  if (chosen) change(chosen, { verdict });
  if (verdict === "dismissed") move(1);
}

function show(alert) {
  gallery.refresh(alert);
  if (alert === chosen) detail.refresh();
  map.view.redraw();
}

function showCounts() {
  const count = (verdict) => `${results.alerts.filter((alert) => alert.verdict === verdict).length} ${verdict}`;
  byId("counts").textContent = ["unreviewed", "confirmed", "dismissed"].map(count).join(", ");
}

function list() {
  const isChosen = (alert) => alert.uid === chosen?.uid && alert.id === chosen?.id;
  const wanted = byId("filter").value;
  listed = results.alerts.filter((alert) => !wanted || alert.verdict === wanted);
  gallery.setAlerts(listed);
  map.setAlerts(listed);
  choose(listed.find(isChosen) ?? listed[0]);
}

function showResults(haveAlertsChanged) {
  const { names, flights, basemap } = results;
  document.title = byId("names").textContent = names.join(", ") || "sarspot";
  const hasCoverage = Object.values(flights.coverage).some((region) => region.area_m2);
  for (const [key, words] of [["searched", "searched"], ["coarse", "too coarse"], ["gaps", "not seen"]]) {
    byId(key).textContent = hasCoverage ? `${(flights.coverage[key].area_m2 / 1e4).toFixed(2)} ha ${words}` : "";
  }
  byId("attribution").textContent = basemap?.attribution?.replace(/<[^>]*>/g, "").replaceAll("&copy;", "©");
  byId("warnings").hidden = !flights.warnings.length;
  byId("warnings").firstChild.textContent = `Warnings: ${flights.warnings.length}`;
  byId("warnings").lastChild.replaceChildren(...flights.warnings.map((textContent) => element("li", { textContent })));
  byId("detail").hidden = !results.alerts.length;
  showAreas(byId("areas"), results);
  byId("plan").hidden = !flights.has_areas;
  showCounts();
  map.setResults(results);
  if (!haveAlertsChanged) return map.setAlerts(listed);
  list();
  const fresh = isLive && live.findNew(results.alerts);
  if (fresh && fresh !== chosen) announce(fresh);
}

/** It does not take the screen from an alert that someone may be judging. */
function announce({ uid, id, title }) {
  Object.assign(byId("new"), { hidden: false, textContent: `New: ${title}` }).dataset.title = title;
  byId("new").onclick = () => {
    byId("filter").value = "";
    chosen = { uid, id };
    byId("new").hidden = true;
    list();
  };
}

async function ask(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Takes in what a running scan or the radio has added and what other reviewers have said. */
async function catchUp() {
  const [before, wasBusy] = [saver.changes, saver.isBusy];
  const isStale = () => wasBusy || saver.changes !== before;
  const { progress, verdicts, live: state } = await ask("api/changes");
  isLive = Boolean(state);
  if (state) {
    live.show(state);
    map.setAircraft(state.aircraft);
    detail.offerLarger(state.asked_for);
  }
  if (progress !== results.progress) {
    const fresh = await ask("api/results");
    if (isStale()) return;
    // Coverage grows all the time, and must not disturb whoever is looking at an alert.
    const isSame = results.names && JSON.stringify(fresh.alerts) === JSON.stringify(results.alerts);
    results = isSame ? { ...fresh, alerts: results.alerts } : fresh;
    showResults(!isSame);
  } else if (!isStale()) {
    for (const alert of results.alerts) {
      const latest = verdicts[alert.uid]?.[alert.id] ?? alert;
      if (latest.verdict !== alert.verdict || latest.note !== alert.note) show(Object.assign(alert, latest));
    }
    showCounts();
  }
}

const KEYS = {
  c: () => judge("confirmed"),
  d: () => judge("dismissed"),
  u: () => judge("unreviewed"),
  n: () => byId("note").focus(),
  z: () => detail.toggleZoom(),
  arrowright: () => move(1),
  arrowdown: () => move(1),
  arrowleft: () => move(-1),
  arrowup: () => move(-1),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target === byId("note")) {
    if (key !== "escape" && (key !== "enter" || event.shiftKey)) return;
    event.preventDefault();
    return event.target.blur();
  }
  if (!KEYS[key] || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input")) return;
  event.preventDefault();
  // A key that is held down must not dismiss alerts unseen.
  if (event.repeat && !key.startsWith("arrow")) return;
  if (key !== "z") byId("photo").close();
  KEYS[key]();
});

byId("filter").onchange = (event) => {
  event.target.blur();
  list();
};

for (;;) {
  const trouble = await catchUp().catch((error) => `No answer from sarspot: ${error.message}`);
  if (!saver.isBusy) showTrouble(trouble);
  if (trouble && isLive) live.lose();
  await new Promise((resolve) => setTimeout(resolve, isLive ? LIVE_POLL_MS : POLL_MS));
}
