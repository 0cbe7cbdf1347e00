// Joins the parts of the page to the state, and shows the header.

import { showAreas } from "./areas.js";
import { Browser } from "./browser.js";
import { Detail } from "./detail.js";
import { byId, element, showText } from "./dom.js";
import { showExports } from "./exports.js";
import { Gallery } from "./gallery.js";
import { changeInWords } from "./judgement.js";
import { listenToKeys } from "./keys.js";
import { Live } from "./live.js";
import { FlightMap } from "./map.js";
import { Photo } from "./photo.js";
import { keepPlace, linkedKey } from "./place.js";
import { Planner } from "./plan.js";
import { reviewer } from "./reviewer.js";
import { state } from "./state.js";
import { StreamPicture } from "./stream.js";
import { Sync } from "./sync.js";
import { offerWeakDetections } from "./weak.js";

const MOST_NAMED = 3;
let serverTrouble;
let wasFailing = false;
/** The first choice is not the reviewer's, so it leaves the map where a reload found it. */
let hasChosen = false;

const sync = new Sync({ takeAlerts, takeMap, takeLive, showTrouble: (words) => ((serverTrouble = words), showSaving()) });
const photo = new Photo(() => sync.hurry());
const stream = new StreamPicture(() => sync.hurry());
const [detail, browser, live] = [new Detail(photo), new Browser(photo), new Live()];
const map = new FlightMap(byId("map"), { choose: (alert) => state.choose(alert), showSpot: (spot) => browser.open(spot) });
const gallery = new Gallery(byId("gallery"), open);
new Planner(byId("plan"), (flights) => map.setPlan(flights));
offerWeakDetections((detection) => photo.open(detection));
listenToKeys({ detail, browser, photo });
keepPlace();

function open(alert) {
  state.choose(alert);
  if (byId("detail").getBoundingClientRect().top < byId("status").getBoundingClientRect().bottom) scrollTo(0, 0);
}

function takeAlerts({ names, alerts }) {
  document.title = byId("names").textContent = names.join(", ") || "sarspot";
  if (alerts.length) map.setFlights([...new Set(alerts.map((alert) => alert.uid))]);
  state.takeAlerts(alerts, linkedKey());
}

function takeMap(served) {
  const { flights, basemap } = served;
  const hasCoverage = Object.values(flights.coverage).some((region) => region.area_m2);
  for (const [key, words] of [["searched", "searched"], ["coarse", "too coarse"], ["gaps", "not seen"]]) {
    byId(key).textContent = hasCoverage ? `${(flights.coverage[key].area_m2 / 1e4).toFixed(2)} ha ${words}` : "";
  }
  byId("attribution").textContent = basemap?.attribution?.replace(/<[^>]*>/g, "").replaceAll("&copy;", "©");
  byId("warnings").hidden = !flights.warnings.length;
  byId("warnings").firstChild.textContent = `Warnings: ${flights.warnings.length}`;
  byId("warnings").lastChild.replaceChildren(...flights.warnings.map((textContent) => element("li", { textContent })));
  showAreas(byId("areas"), served);
  byId("plan").hidden = !flights.has_areas;
  map.setCoverage(served);
}

function takeLive(view) {
  if (view) {
    live.show(view);
    map.setAircraft(view.aircraft);
  } else live.lose();
  stream.show(view?.stream);
  detail.offerLarger(view);
}

function showAlerts() {
  const count = (verdict) => `${[...state.alerts.values()].filter((alert) => alert.verdict === verdict).length} ${verdict}`;
  showText(byId("counts"), ["unreviewed", "confirmed", "dismissed"].map(count).join(", "));
  const titles = state.arrivals.slice(0, MOST_NAMED).map((alert) => alert.title);
  showText(byId("new"), titles.length && `${state.arrivals.length} new: ${titles.join(", ")}${state.arrivals.length > MOST_NAMED ? ", …" : ""}`);
  if (document.activeElement !== byId("filter")) byId("filter").value = state.filter;
  byId("sort").style.visibility = state.isInRankOrder ? "hidden" : "";
  detail.show();
  gallery.show();
  map.setAlerts(state.listed, state.chosen);
  showExports();
}

function showSaving() {
  const { unsaved, changes } = state.saver;
  const failed = unsaved.filter((change) => change.trouble);
  const words = ({ title, body, trouble }) => `${title}, ${body.serial ? changeInWords(body) : "looked through"}: ${trouble}.`;
  if (changes.length || wasFailing) byId("saved").textContent = failed.length ? "NOT SAVED" : unsaved.length ? "Saving" : changes.length ? "Saved" : "";
  wasFailing = failed.length > 0;
  const trouble = failed.length ? `NOT SAVED (${unsaved.length}). ${failed.slice(0, MOST_NAMED).map(words).join(" ")} This page keeps trying.` : serverTrouble;
  showText(byId("trouble").firstChild, trouble);
  byId("trouble").hidden = !trouble;
  byId("give-up").hidden = !failed.some((change) => change.isRefused);
}

state.addEventListener("change", showAlerts);
state.addEventListener("saving", showSaving);
state.addEventListener("arrival", () => live.soundNewAlert());
state.addEventListener("choice", () => {
  if (photo.showsChosen) photo.close();
  gallery.scrollToChosen();
  if (hasChosen) map.bringIntoView(state.chosen);
  hasChosen = true;
});

byId("filter").onchange = ({ target }) => (target.blur(), state.sort(target.value));
byId("sort").onclick = () => state.sort();
byId("new").onclick = () => open(state.arrivals[0]);
byId("browse").onclick = () => browser.open();
byId("only").onchange = showExports;
byId("give-up").onclick = () => {
  const refused = state.saver.unsaved.filter((change) => change.isRefused).map((change) => change.url);
  state.forget(state.saver.unsaved.filter((change) => refused.includes(change.url)));
};
Object.assign(byId("name"), { value: reviewer.name, oninput: ({ target }) => state.rename(target.value) });

showExports();
await sync.run();
