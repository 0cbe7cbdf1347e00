// The chosen alert's picture, as large as it fits, with its box.

import { buttonById, byId, imageById, showText } from "../core/dom.js";
import { cropUrl, loadPicture, showPicture } from "../core/pictures.js";
import { ask } from "../core/server.js";
import { alerts, state } from "../core/state.js";
import { percent } from "../core/words.js";
import { photo } from "./photo.js";
import { showViews } from "./views.js";

/** @import { Alert, Box, Sighting } from "../types.js" */

/** These many are loaded ahead, so that a reviewer never waits, and can go on through a gap in the Wi-Fi. */
const LOADED_AHEAD = 20;
const RETRY_MS = 1000;
const TROUBLES = { loading: "", loaded: "", missing: "It has no picture yet.", failed: "The picture has not loaded, so this cannot be dismissed yet." };
/** @type {?Alert} */
let shownAlert = null;
/** @type {?Sighting} */
let shownSighting = null;
/** @type {Promise<?Sighting[]>} */
let sightingsAsked = Promise.resolve(null);
let [shownStamp, pickedId] = ["", 0];

/** @type {(url: string, boxes: ?[Box, Box]) => Promise<void>} */
async function showCrop(url, boxes) {
  const [crop, outline] = [imageById("crop"), byId("outline")];
  const [[left, top, right, bottom], [x0, y0, x1, y1]] = boxes ?? [[0, 0, 1, 1], [0, 0, 1, 1]];
  const insets = [(top - y0) / (y1 - y0), (x1 - right) / (x1 - x0), (y1 - bottom) / (y1 - y0), (left - x0) / (x1 - x0)];
  outline.style.inset = insets.map((share) => `${100 * share}%`).join(" ");
  byId("zoom").style.setProperty("--aspect", String((x1 - x0) / (y1 - y0)));
  const isAgain = crop.dataset.url === url;
  const loaded = showPicture(crop, url);
  outline.hidden = !boxes || !crop.hasAttribute("src");
  if (!isAgain) showText(byId("no-picture"), outline.hidden && "Loading the picture");
  const outcome = await loaded;
  if (crop.dataset.url !== url) return;
  outline.hidden = !boxes || outcome !== "loaded";
  showText(byId("no-picture"), TROUBLES[outcome]);
  if (outcome === "failed") setTimeout(() => crop.dataset.url === url && ((shownStamp = ""), showChosen()), RETRY_MS);
}

/** @type {(alert: Alert, sighting: Sighting) => void} */
function showSighting(alert, sighting) {
  shownSighting = sighting;
  showCrop(cropUrl(alert, sighting.id), sighting.crop_box && [sighting.box, sighting.crop_box]);
  const time = sighting.video_time_s === null ? "" : ` at ${new Date(1000 * sighting.video_time_s).toISOString().slice(11, 21)}`;
  const taken = sighting.id === alert.sighting_id && alert.taken ? `, ${alert.taken}` : "";
  const score = alert.is_added ? "added by a reviewer," : percent(sighting.peak);
  byId("seen").textContent = `Sightings: ${alert.sightings}. This one: ${score} in ${sighting.frame}${time}${taken}.`;
}

async function showChosen() {
  const [alert, isOther] = [alerts.chosen, alerts.chosen !== shownAlert];
  const stamp = alert ? [alert.key, cropUrl(alert), alert.sightings, alert.encounters, alert.is_reopened].join() : "";
  if (alert && stamp === shownStamp) return;
  [shownAlert, shownStamp] = [alert, stamp];
  buttonById("zoom").hidden = !alert;
  if (isOther) [shownSighting, pickedId] = [null, 0];
  if (isOther || !alert) showViews(null, [], () => {});
  if (!alert) return showText(byId("no-picture"), !alerts.hasLoaded ? "" : alerts.all.size ? "No alert passes this filter." : "There are no alerts yet.");
  if (!shownSighting) {
    byId("seen").textContent = alert.frame;
    showCrop(cropUrl(alert), alert.boxes);
  }
  for (let steps = 1; steps <= LOADED_AHEAD && !state.trouble; steps++) loadPicture(cropUrl(alerts.after(steps) ?? alert));
  sightingsAsked = ask(`api/missions/${alert.uid}/alerts/${alert.id}/sightings`).catch(() => null);
  /** @type {?Sighting[]} */
  const sightings = await sightingsAsked;
  if (shownAlert !== alert) return;
  if (!sightings?.length) return void (shownStamp = "");
  const latest = alert.is_reopened ? sightings.find((sighting) => sighting.encounter === alert.encounters && sighting.crop_box) : undefined;
  showSighting(alert, sightings.find((sighting) => sighting.id === pickedId) ?? latest ?? sightings[0]);
  showViews(alert, sightings, (sighting) => ((pickedId = sighting.id), showSighting(alert, sighting)));
}

export async function toggleZoom() {
  if (photo.isOpen) return photo.close();
  await sightingsAsked;
  if (shownAlert && shownSighting) photo.open({ ...shownSighting, uid: shownAlert.uid, crop: imageById("crop") });
}

export function startStage() {
  byId("zoom").onclick = toggleZoom;
  state.on(["alerts", "trouble"], showChosen);
}
