// Goes through the searched pictures by time: all of them, or those that show one spot.

import { byId, inputById, press, showText } from "../core/dom.js";
import { arrows, useKeys } from "../core/keys.js";
import { reviewer } from "../core/reviewer.js";
import { ask } from "../core/server.js";
import { alerts, state } from "../core/state.js";
import { causeOf, clockText } from "../core/words.js";
import { photo } from "./photo.js";

/** @import { Frame, Place } from "../types.js" */

/** @type {Frame[]} */
let frames = [];
let index = 0;

const isOpen = () => photo.isOpen && !byId("browsing").hidden;
/** @type {(frame: Frame) => string} */
const lookUrl = ({ uid, id }) => `api/missions/${uid}/frames/${id}/look`;

/** A ray from a spot inside an outline crosses it an odd number of times. @type {(outline: Place[], spot: Place) => boolean} */
function holds(outline, spot) {
  const points = outline.map(({ lat, lon }) => [((((lon - spot.lon) % 360) + 540) % 360) - 180, lat - spot.lat]);
  const crossings = points.filter(([x, y], at) => {
    const [lastX, lastY] = points[(at || points.length) - 1];
    return y > 0 !== lastY > 0 && x - (y * (lastX - x)) / (lastY - y) > 0;
  });
  return crossings.length % 2 === 1;
}

/** Gives the server's list, with this device's own marks that may not be in it yet. */
async function listFrames() {
  const sent = alerts.saver.changes;
  /** @type {Frame[]} */
  const listed = await ask("api/frames");
  const mine = new Map([...sent, ...alerts.saver.changes].map(({ url, method, body }) => [url, method === "DELETE" ? null : body.reviewer.name]));
  for (const frame of listed) if (mine.has(lookUrl(frame))) frame.looked_through_by = mine.get(lookUrl(frame)) ?? null;
  return listed;
}

function showProgress() {
  const [by, done] = [frames[index].looked_through_by, frames.filter((frame) => frame.looked_through_by !== null)];
  showText(byId("progress"), `Picture ${index + 1} of ${frames.length}, ${by === null ? "not looked through" : `looked through by ${by}`}. Done: ${done.length}.`);
  press(byId("looked"), by !== null);
}

/** @param {number} wanted */
function show(wanted) {
  if (!frames[wanted]) return;
  const { uid, id, name, taken_s } = frames[(index = wanted)];
  photo.open({ uid, frame_id: id, frame: taken_s === null ? name : `${name}, ${clockText(taken_s)}` });
  byId("browsing").hidden = false;
  Object.assign(inputById("moment"), { max: frames.length - 1, value: index });
  showProgress();
}

/** It starts at the first picture that nobody has looked through. @param {Place} [spot] */
export async function openBrowser(spot) {
  photo.openEmpty("Loading the list of pictures");
  try {
    frames = (await listFrames()).filter(({ seen }) => !spot || (seen && holds(seen, spot)));
  } catch (error) {
    return photo.openEmpty(`No pictures. ${causeOf(error)}`);
  }
  if (!photo.isOpen) return;
  if (!frames.length) return photo.openEmpty(spot ? "No picture shows this spot." : "There are no whole pictures here. A flight's are on the aircraft.");
  show(Math.max(0, frames.findIndex((frame) => frame.looked_through_by === null)));
}

/** A picture that has not come yet cannot have been looked through. One that is marked loses its mark. */
function toggleLook() {
  const [frame, signature] = [frames[index], reviewer.sign()];
  const isMarked = frame.looked_through_by !== null;
  if (!photo.frame && !isMarked) return;
  alerts.saver.add({ url: lookUrl(frame), method: isMarked ? "DELETE" : "POST", title: frame.name, body: { reviewer: signature } });
  frame.looked_through_by = isMarked ? null : signature.name;
  showProgress();
  if (!isMarked) show(index + 1);
}

async function takeOthersMarks() {
  const listed = isOpen() && (await listFrames().catch(() => null));
  if (!listed) return;
  const marks = new Map(listed.map((frame) => [lookUrl(frame), frame.looked_through_by]));
  for (const frame of frames) frame.looked_through_by = marks.get(lookUrl(frame)) ?? null;
  if (frames[index]) showProgress();
}

export function startBrowser() {
  const moment = inputById("moment");
  byId("browse").onclick = () => openBrowser();
  byId("earlier").onclick = () => show(index - 1);
  byId("later").onclick = () => show(index + 1);
  byId("looked").onclick = toggleLook;
  moment.onchange = () => show(moment.valueAsNumber);
  useKeys(() => isOpen() && !photo.isAdding && { ...arrows((steps) => show(index + steps)), l: toggleLook });
  state.on(["progress"], takeOthersMarks);
}
