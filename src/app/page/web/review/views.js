// Every picture of the chosen alert's spot, turned the same way, in which a reviewer can see that it moved, or is a rock.

import { byId, element, showText } from "../core/dom.js";
import { cropUrl, showPicture, showPictureInTurn, viewUrl } from "../core/pictures.js";
import { ask } from "../core/server.js";
import { clockText } from "../core/words.js";
import { photo } from "./photo.js";

/** @import { Alert, Sighting, SpotView } from "../types.js" */

/** Nothing is asked for an alert that the reviewer only passes over. */
const PAUSE_MS = 300;
/** This stands for the latest call of `showViews`. */
let turn = 0;

/** @type {(alert: Alert, view: SpotView, sighting: Sighting | undefined, pick: (sighting: Sighting) => void) => HTMLElement} */
function tile(alert, view, sighting, pick) {
  const picture = showPictureInTurn(element("img", { alt: "" }), viewUrl(view));
  const mark = element("i", { className: view.is_detected ? "mark detected" : "mark" });
  const when = view.taken_s === null ? view.frame.split("/").at(-1) : clockText(view.taken_s).slice(11);
  const words = view.found_by === "position" ? "near here" : view.is_detected ? "detected" : "not detected";
  const caption = element("small", {}, `${when}\n${words}${view.up ? "" : ", not turned"}`);
  // Without the card there is still each sighting's own crop, which is not turned.
  picture.onerror = () => {
    mark.hidden = true;
    caption.textContent = `${when}\n${sighting ? "not turned" : "no picture"}`;
    if (sighting) showPicture(picture, cropUrl(alert, sighting.id));
  };
  const onclick = () => (sighting ? pick(sighting) : photo.open({ ...view, crop: picture }));
  return element("button", { className: "tile", title: view.frame, onclick }, element("span", {}, picture, mark), caption);
}

/**
 * @param {?Alert} alert
 * @param {Sighting[]} sightings
 * @param {(sighting: Sighting) => void} pick This shows a sighting large.
 */
export async function showViews(alert, sightings, pick) {
  const [myTurn, tiles, words] = [++turn, byId("view-tiles"), byId("no-views")];
  if (!alert) return tiles.replaceChildren(), showText(words);
  if (alert.picture) return showText(words, "The other pictures are on the aircraft.");
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (myTurn !== turn) return;
  /** @type {?SpotView[]} */
  const views = await ask(`api/missions/${alert.uid}/alerts/${alert.id}/views`).catch(() => null);
  if (myTurn !== turn) return;
  showText(words, views ? views.length < 2 && "No other picture shows it." : "They could not be loaded.");
  const sightingIn = (/** @type {SpotView} */ view) => sightings.find(({ frame_id, crop_box }) => view.uid === alert.uid && frame_id === view.frame_id && crop_box);
  tiles.replaceChildren(...(views ?? []).map((view) => tile(alert, view, sightingIn(view), pick)));
}
