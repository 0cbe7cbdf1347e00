// What stands on the map: routes, markers, the launch point, the alerts' pins and the aircraft.

import { alerts, state } from "../core/state.js";
import { circle, paint, pathOf } from "./pen.js";
import { project, pxPerMetre } from "./projection.js";

/** @import { Viewport } from "../core/viewport.js" */
/** @import { Alert, Place, Point } from "../types.js" */
/** @import { Labels } from "./labels.js" */

const COLOURS = { unreviewed: "#ffb000", confirmed: "#e00000", dismissed: "#808080" };
const CHOSEN_COLOUR = "#1f6fff";
/** Where more are in view, only the chosen and the confirmed ones are drawn in full. */
const MOST_FULL_PINS = 150;

/** @type {(alert: ?Alert) => ?Point} */
export const pointOf = (alert) => (alert && alert.lat !== null && alert.lon !== null ? project({ lat: alert.lat, lon: alert.lon }) : null);

/** The filter counts only where it can be seen. */
export function pins() {
  return (state.isJudging ? alerts.listed : [...alerts.all.values()]).flatMap((alert) => {
    const point = pointOf(alert);
    return point ? { alert, point } : [];
  });
}

/** Gives the named places, each with its shape round the origin and its colour. */
export function landmarks() {
  const { mission, live } = state;
  /** @type {{ name: string, place: Place, shape: string, colour: string }[]} */
  const marks = (mission?.markers ?? []).map((marker) => ({ name: marker.name, place: marker, shape: "l9-18h-18z", colour: "#7b2fd6" }));
  if (mission?.launch) marks.unshift({ name: "Launch", place: mission.launch, shape: "m-8 8v-10l8-8l8 8v10z", colour: "#0a7d46" });
  for (const { place, system, is_silent } of live?.aircraft ?? []) {
    const name = `Aircraft ${system}${is_silent ? ", last heard here" : ""}`;
    if (place) marks.unshift({ name, place, shape: "m0-13l13 13l-13 13l-13-13z", colour: is_silent ? COLOURS.dismissed : CHOSEN_COLOUR });
  }
  return marks;
}

/** @type {(pen: CanvasRenderingContext2D, view: Viewport, labels: Labels) => void} */
function drawRoutes(pen, { toScreen }, labels) {
  for (const { colour, places } of state.shownRoutes) paint(pen, pathOf([places.map(project)], toScreen), null, ["#fff", 5], [colour, 3]);
  for (const { colour, number, places } of state.shownRoutes) {
    // Over terrain, every route begins above the launch point.
    const [first, second] = places;
    const start = toScreen(project(state.mission?.has_terrain ? second : first));
    paint(pen, circle(start, 11), colour, ["#fff", 2]);
    labels.keepClear(start, 11);
    Object.assign(pen, { font: "bold 13px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#fff" }).fillText(String(number), start[0], start[1] + 1);
  }
  const corners = state.picking?.corners.map(project) ?? [];
  const isLine = state.picking?.isLine;
  paint(pen, pathOf([isLine ? corners : [...corners, ...corners.slice(0, 1)]], toScreen), isLine ? null : `${CHOSEN_COLOUR}22`, ["#fff", 5], [CHOSEN_COLOUR, 2.5]);
  for (const corner of corners) paint(pen, circle(toScreen(corner), 5), "#fff", [CHOSEN_COLOUR, 2]);
}

/** @type {(pen: CanvasRenderingContext2D, view: Viewport, labels: Labels) => void} */
function drawScale(pen, view, labels) {
  const most = Math.min(120, view.size[0] / 3) / pxPerMetre(view);
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = power * ([5, 2].find((step) => step * power <= most) ?? 1);
  const [lengthPx, y] = [metres * pxPerMetre(view), view.size[1] - 10];
  paint(pen, new Path2D(`M10 ${y - 5}v5h${lengthPx}v-5`), null, [state.isDark ? "#000" : "#fff", 5], [state.isDark ? "#fff" : "#000", 2]);
  labels.write(metres < 1000 ? `${Number(metres.toFixed(1))} m` : `${metres / 1000} km`, [10 + lengthPx / 2, y - 12], "name");
}

/** @type {(pen: CanvasRenderingContext2D, view: Viewport, labels: Labels) => void} */
export function drawMarks(pen, view, labels) {
  const [perMetre, isInView] = [pxPerMetre(view), (/** @type {{ at: Point }} */ { at }) => view.shows(at, 40)];
  const marks = landmarks().map((mark) => ({ ...mark, at: view.toScreen(project(mark.place)) })).filter(isInView);
  const weight = (/** @type {Alert} */ alert) => (alert === alerts.chosen ? 3 : { confirmed: 2, unreviewed: 1, dismissed: 0 }[alert.verdict]);
  const inView = pins().map(({ alert, point }) => ({ alert, at: view.toScreen(point) })).filter(isInView).sort((a, b) => weight(b.alert) - weight(a.alert));
  const full = inView.filter(({ alert }) => inView.length <= MOST_FULL_PINS || weight(alert) > 1).slice(0, MOST_FULL_PINS);
  drawRoutes(pen, view, labels);
  for (const { alert, at: [x, y] } of inView.slice(full.length).reverse()) {
    Object.assign(pen, { fillStyle: COLOURS[alert.verdict] }).fillRect(x - 2.5, y - 2.5, 5, 5);
  }
  for (const { at, shape, colour } of marks) paint(pen, new Path2D(`M${at}${shape}`), colour, ["#fff", 2]);
  // The chosen and the confirmed ones lie on top.
  for (const { alert, at } of full.toReversed()) {
    const [isChosen, colour] = [alert === alerts.chosen, COLOURS[alert.verdict]];
    paint(pen, circle(at, (alert.radius_m ?? 0) * perMetre), null, [isChosen ? "#fff" : "#0006", isChosen ? 5 : 3], [isChosen ? CHOSEN_COLOUR : colour, isChosen ? 2.5 : 1.2]);
    paint(pen, circle(at, isChosen ? 8 : 6), colour, isChosen ? ["#fff", 3] : ["#000", 1.5]);
  }
  drawScale(pen, view, labels);
  for (const { at } of [...full, ...marks]) labels.keepClear(at, 7);
  for (const { alert, at } of full.filter(({ alert }) => weight(alert) > 1)) labels.write(alert.pin, at, "name", 10);
  for (const { name, at } of marks.slice(0, MOST_FULL_PINS)) labels.write(name, at, "name", 12);
  for (const { alert, at } of full.filter(({ alert }) => weight(alert) <= 1)) labels.write(alert.pin, at, "name", 8);
}
