// Loads the alerts' pictures and keeps them, so that the next is there at once, and also when the network is not.

import { Refusal, query, request } from "./server.js";

/** @import { Pictured, Point, Spot } from "../types.js" */
/** @typedef {{ state: "loading" | "loaded" | "missing" | "failed", src?: string, done: Promise<unknown> }} Picture */

const KEPT_PICTURES = 1500;
/** @type {Map<string, Picture>} The one that was used last comes last. */
const pictures = new Map();
/** @type {Promise<unknown>} */
let lastInTurn = Promise.resolve();

/**
 * Over the radio a picture comes after its alert, first as a preview, and may be followed by a larger one.
 * @param {Pictured} alert
 */
export function cropUrl({ uid, sighting_id, picture, picture_encounter, has_preview }, sightingId = sighting_id) {
  return `api/missions/${uid}/crops/${sightingId}${picture ? `?${picture_encounter}-${has_preview}-${picture}` : ""}`;
}

/** @type {(box: Spot["box"]) => URLSearchParams} */
export const boxQuery = ([left, top, right, bottom]) => query({ left, top, right, bottom });

/** @type {(spot: Spot & { up?: ?Point }) => string} */
export const viewUrl = ({ uid, frame_id, box, up }) => `api/missions/${uid}/frames/${frame_id}/view?${boxQuery(box)}${up ? `&up_x=${up[0]}&up_y=${up[1]}` : ""}`;

/** One that could not be fetched is tried again. @param {string} url */
export function loadPicture(url) {
  const known = pictures.get(url);
  /** @type {Picture} */
  const picture = known && known.state !== "failed" ? known : { state: "loading", done: Promise.resolve() };
  if (picture !== known) {
    const fetched = request(url, { timeoutMs: 20_000 }).then((response) => response.blob());
    picture.done = fetched.then(
      (blob) => Object.assign(picture, { state: "loaded", src: URL.createObjectURL(blob) }),
      (error) => (picture.state = error instanceof Refusal && error.status === 404 ? "missing" : "failed"),
    );
  }
  pictures.delete(url);
  pictures.set(url, picture);
  for (const [oldUrl, { src }] of pictures) {
    if (pictures.size <= KEPT_PICTURES) break;
    pictures.delete(oldUrl);
    if (src) URL.revokeObjectURL(src);
  }
  return picture;
}

/** Says whether the picture is here, or whether the server has said that there is none. @param {string} url */
export const isSettled = (url) => ["loaded", "missing"].includes(pictures.get(url)?.state ?? "");

/**
 * The image is empty until its picture comes, and never shows an earlier one meanwhile.
 * @param {HTMLImageElement} image
 * @param {string} url
 */
export async function showPicture(image, url) {
  if (image.dataset.url === url && image.hasAttribute("src")) return "loaded";
  const picture = loadPicture(url);
  image.dataset.url = url;
  if (!picture.src) {
    image.removeAttribute("src");
    await picture.done;
  }
  if (picture.src && image.dataset.url === url) image.src = picture.src;
  return picture.state;
}

const watcher = new IntersectionObserver((entries) => {
  for (const { target: image } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(image);
    if (!(image instanceof HTMLImageElement)) continue;
    const load = async () => (await showPicture(image, image.dataset.url ?? "")) === "loaded" || image.dispatchEvent(new Event("error"));
    lastInTurn = lastInTurn.then(() => image.isConnected && load());
  }
});

/**
 * A piece of a frame costs the server the whole frame. So these load once they are in view, one at a time, and no verdict waits behind them.
 * @param {HTMLImageElement} image
 * @param {string} url
 */
export function showPictureInTurn(image, url) {
  image.dataset.url = url;
  watcher.observe(image);
  return image;
}
