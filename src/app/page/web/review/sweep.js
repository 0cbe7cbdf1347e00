// A grid of the weakest unreviewed alerts. The reviewer keeps any that may be a person, and dismisses the rest at once.

import { buttonById, byId, element, press, showText } from "../core/dom.js";
import { useKeys } from "../core/keys.js";
import { attempt } from "../core/notice.js";
import { cropUrl, showPicture } from "../core/pictures.js";
import { alerts, state } from "../core/state.js";
import { scoreInWords } from "./gallery.js";

/** @import { Alert } from "../types.js" */

const LEAST_TILE_PX = 150;
const GAP_PX = 6;
const CAPTION_PX = 22;
/** Most that scored this much were people in tests, so these start as kept. */
const STRONG_PEAK = 0.95;
/** A second press within this time would hit pictures that nobody has had the time to see. */
const LEAST_LOOK_MS = 700;
/** @type {Map<Alert, { picture: HTMLImageElement, version: number }>} Nothing that arrives changes these. */
let shown = new Map();
/** @type {Set<Alert>} */
const keptBack = new Set();
let [room, shownMs] = [0, 0];

/** A rough preview, or an alert that has been seen more than once, needs a look of its own. @param {Alert} alert */
const isSweepable = (alert) => alert.verdict === "unreviewed" && alert.field_state === "none" && alert.encounters === 1 && alert.picture !== "awaited";

const doomed = () => [...shown].filter(([alert, { picture, version }]) => isSweepable(alert) && !keptBack.has(alert) && picture.hasAttribute("src") && alert.version === version).map(([alert]) => alert);

function showButton() {
  const left = [...alerts.all.values()].filter((alert) => alert.verdict === "unreviewed").length;
  const advice = shown.size ? "Press any that may be a person. Red ones are kept for a closer look." : "Nothing more can be judged here.";
  showText(byId("sweep-words"), `${advice} Unreviewed: ${left}.`);
  Object.assign(buttonById("sweep-dismiss"), { disabled: !shown.size, textContent: doomed().length || !shown.size ? `Dismiss the other ${doomed().length}` : "Show the next" });
}

/** @param {Alert} alert */
function tile(alert) {
  const picture = element("img", { alt: "" });
  const button = element("button", { className: "tile" }, element("span", {}, picture), element("small", {}, `${alert.title}, ${scoreInWords(alert)}`));
  button.onclick = () => {
    if (!keptBack.delete(alert)) keptBack.add(alert);
    press(button, keptBack.has(alert));
    showButton();
  };
  if (alert.peak >= STRONG_PEAK) keptBack.add(alert);
  press(button, keptBack.has(alert));
  shown.set(alert, { picture, version: alert.version });
  showPicture(picture, cropUrl(alert)).then(showButton);
  return button;
}

/** It shows only as many as fit without scrolling, so that none is dismissed unseen. @param {Alert[]} [wanted] */
function showNext(wanted) {
  const weakest = () => [...alerts.all.values()].filter((alert) => isSweepable(alert) && !keptBack.has(alert)).sort((a, b) => b.rank - a.rank);
  [shown, shownMs] = [new Map(), performance.now()];
  byId("sweep-tiles").replaceChildren(...(wanted ?? weakest()).slice(0, room).map(tile));
  showButton();
}

function fitTiles() {
  const holder = byId("sweep-tiles");
  const [width, height] = [holder.clientWidth - GAP_PX, holder.clientHeight - GAP_PX];
  if (width <= 0) return void (room = 0);
  const [columns, rows] = [width / (LEAST_TILE_PX + GAP_PX), height / (LEAST_TILE_PX + CAPTION_PX + GAP_PX)].map((count) => Math.max(1, Math.floor(count)));
  const before = room;
  room = columns * rows;
  holder.style.gridTemplateColumns = `repeat(${columns}, ${Math.floor(Math.min(width / columns, height / rows - CAPTION_PX)) - GAP_PX}px)`;
  if (!before) showNext();
  else if (room < shown.size) showNext([...shown.keys()]);
}

function dismissTheRest() {
  if (performance.now() - shownMs < LEAST_LOOK_MS) return;
  if (doomed().length) alerts.judgeEach(doomed(), "dismissed", "not-a-person");
  showNext();
}

function undo() {
  const undone = alerts.undo().filter(isSweepable);
  if (undone.length) showNext(undone);
}

export function startSweep() {
  new ResizeObserver(fitTiles).observe(byId("sweep-tiles"));
  byId("sweep-dismiss").onclick = attempt(dismissTheRest);
  byId("sweep-undo").onclick = undo;
  useKeys((dialog) => !dialog && state.view === "sweep" && { d: dismissTheRest, u: undo });
  state.on(["view"], () => keptBack.clear());
  state.on(["alerts"], () => state.view === "sweep" && (shown.size ? showButton() : showNext()));
}
