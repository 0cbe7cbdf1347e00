// The map: what it has in view, its layers and its legend.

import { all, byId, colourKey, element, press, showChildren, showText } from "../core/dom.js";
import { attempt } from "../core/notice.js";
import { alerts, state } from "../core/state.js";
import { kept } from "../core/storage.js";
import { Viewport, distance } from "../core/viewport.js";
import { percent } from "../core/words.js";
import { BAND_COLOURS, Ground, REGIONS, TRACK_COLOUR } from "./ground.js";
import { TILE_PX } from "./imagery.js";
import { Labels } from "./labels.js";
import { drawMarks, landmarks, pins, pointOf } from "./marks.js";
import { beginPicking, pickPlace, startPicking } from "./picking.js";
import { placeOf, project } from "./projection.js";

/** @import { Place, Point } from "../types.js" */

const TAP_REACH_PX = 28;
/** These show about 200 m across, and for a mission that has nothing but points about 3 km. */
const [NEAREST_FIT, NEAREST_FIT_OF_POINTS] = [2 ** 27, 2 ** 23];

const layers = kept(localStorage, "layers", { pictures: true, relief: true, grid: true, coverage: true, chances: false });
/** @type {{ value: ?{ centre: Point, scale: number, names: string }, keep: () => void }} */
const lastView = kept(sessionStorage, "map", null);
const view = new Viewport(byId("map"), { scales: [TILE_PX, 2 ** 32], draw, tap, resize: follow });
const ground = new Ground(view, layers.value);
/** @type {string | undefined} The map shows the missions of these names. */
let names;
let pinCount = 0;

/** @param {CanvasRenderingContext2D} pen */
function draw(pen) {
  if (!byId("no-map").hidden) return;
  const labels = new Labels(pen, view.size, state.isDark);
  ground.draw(pen);
  // The buttons stand in this corner.
  for (const upPx of [30, 90]) labels.keepClear([view.size[0] - 10, view.size[1] - upPx], state.view === "review" ? 0 : 45);
  drawMarks(pen, view, labels);
  ground.write(labels);
  showLegend();
}

/** @param {Point} at */
function tap(at) {
  if (state.picking) return pickPlace(state.picking, placeOf(view.toWorld(at)));
  const away = (/** @type {{ point: Point }} */ { point }) => distance(view.toScreen(point), at);
  const [nearest] = pins().filter((pin) => away(pin) < TAP_REACH_PX).sort((a, b) => away(a) - away(b));
  if (nearest) alerts.choose(nearest.alert);
}

/** Keeps everything in view, until someone moves the map or begins to draw on it. */
function follow() {
  const [routes, pinned] = [state.shownRoutes.flatMap((route) => route.places.map(project)), pins().map((pin) => pin.point)];
  const extended = [...ground.points, ...pinned];
  // A small map, or one with a plan on it, shows only what it is there for.
  const subject = state.view === "plan" ? routes : state.view === "review" ? pinned : [];
  const points = subject.length ? subject : [...extended, ...landmarks().map((mark) => project(mark.place))];
  const advice = state.mission?.flights.length ? "No frame has a position, so there is no map." : "The map appears here once the mission has a segment, a launch point, a marker or a flight.";
  showText(byId("no-map"), !points.length && advice);
  /** @type {(axis: number, pick: (a: number, b: number) => number) => number} */
  const extreme = (axis, pick) => points.reduce((most, point) => pick(most, point[axis]), points[0][axis]);
  if (points.length && !view.isMoved && !state.picking) {
    view.fit([extreme(0, Math.min), extreme(1, Math.min), extreme(0, Math.max), extreme(1, Math.max)], extended.length ? NEAREST_FIT : NEAREST_FIT_OF_POINTS);
  }
  view.redraw();
}

/** A reload keeps the view, and another mission starts afresh. */
function takeMission() {
  const [before, last] = [names, lastView.value];
  names = state.mission?.names.join();
  if (before === undefined && last && last.names === names) Object.assign(view, { centre: last.centre, scale: last.scale, isMoved: true });
  else if (before !== names) view.isMoved = false;
  follow();
}

function takeAlerts() {
  if (pinCount !== alerts.all.size) follow();
  pinCount = alerts.all.size;
  view.redraw();
}

function bringChosenIntoView() {
  const point = pointOf(alerts.chosen);
  if (point && view.isMoved && view.size[0] && !view.shows(view.toScreen(point), -10)) view.show(point);
}

/** The hectares are in the debrief alone, so that no two figures seem to disagree. */
function showLegend() {
  const { coverage } = state;
  const hasFlown = Boolean(coverage?.report.tracks.length);
  const regions = hasFlown && layers.value.coverage ? REGIONS.map(({ colour, words }) => [colour, words]) : [];
  const bands = (layers.value.chances ? (coverage?.bands ?? []) : []).map(({ low, high }, index) => [BAND_COLOURS[index], `${percent(low)} to ${percent(high)} in the open`]);
  const keys = [...regions, ...bands, ...(hasFlown ? [[TRACK_COLOUR, "Flown"]] : []), ...(ground.intervalM ? [["#b07034", `Contours ${ground.intervalM} m apart`]] : [])];
  showChildren(byId("legend"), keys, () => keys.map(([colour, words]) => element("span", {}, colourKey(colour), words)));
  const credits = [coverage?.basemap?.attribution?.replace(/<[^>]*>/g, "").replaceAll("&copy;", "©"), coverage?.terrain_credit];
  showText(byId("attribution"), credits.filter(Boolean).join(" "));
}

/** @param {(spot: Place) => Promise<unknown>} showSpot */
export function startMap(showSpot) {
  for (const button of all("[data-layer]")) {
    const layer = /** @type {keyof typeof layers.value} */ (button.dataset.layer);
    press(button, layers.value[layer]);
    button.onclick = () => {
      press(button, (layers.value[layer] = !layers.value[layer]));
      layers.keep();
      ground.invalidate();
    };
  }
  const refit = () => ((view.isMoved = false), follow());
  byId("fit").onclick = refit;
  byId("spot").onclick = attempt(() => beginPicking({ words: "Press the map, to see every picture of that spot.", take: ([spot]) => showSpot(spot) }));
  addEventListener("pagehide", () => {
    lastView.value = view.isMoved ? { centre: view.centre, scale: view.scale, names: names ?? "" } : null;
    lastView.keep();
  });
  startPicking();
  state.on(["mission"], takeMission);
  state.on(["coverage", "view"], follow);
  state.on(["live"], () => state.live?.aircraft.length && follow());
  state.on(["routes"], refit);
  state.on(["picking"], () => view.redraw());
  state.on(["alerts"], takeAlerts);
  state.on(["choice"], bringChosenIntoView);
}
