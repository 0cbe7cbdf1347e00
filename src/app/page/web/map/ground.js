// What lies under the pins: pictures, hills, coverage, the grid and the segments.
// It is drawn once and kept, so that choosing another alert costs little.

import { ask, query } from "../core/server.js";
import { state } from "../core/state.js";
import { penOf } from "../core/viewport.js";
import { Imagery } from "./imagery.js";
import { paint, pathOf } from "./pen.js";
import { placeOf, project, pxPerMetre } from "./projection.js";

/** @import { Viewport } from "../core/viewport.js" */
/** @import { Coverage, GridLine, Point, Polygons } from "../types.js" */
/** @import { Labels } from "./labels.js" */
/** @typedef {Record<"pictures" | "relief" | "grid" | "coverage" | "chances", boolean>} Layers */

export const REGIONS = /** @type {const} */ ([
  { key: "searched", words: "Searched", colour: "#00a050", opacity: "30" },
  { key: "coarse", words: "Too coarse", colour: "#ffd000", opacity: "77" },
  { key: "gaps", words: "Not seen", colour: "#e000e0", opacity: "22" },
]);
export const BAND_COLOURS = ["#ffe0b0", "#e4f0a0", "#98d890", "#40a870"];
export const TRACK_COLOUR = "#2a6df4";
const RELIEF_ZOOMS = /** @type {Point} */ ([9, 20]);
const GRID_PAUSE_MS = 150;
/** Pictures that come one after another are drawn together. */
const REDRAW_PAUSE_MS = 120;

/** @type {(polygons: Polygons) => Point[][]} */
const rings = (polygons) => polygons.flat().map((ring) => ring.map(project));

/** @param {?Coverage} coverage */
function shapesOf(coverage) {
  const { report, outlines = [], bands = [], pictures = [] } = coverage ?? {};
  return {
    regions: REGIONS.map((region) => ({ ...region, rings: rings(report?.coverage[region.key].polygons ?? []) })),
    bands: bands.map((band) => rings(band.polygons)),
    areas: report?.has_areas ? outlines.map((polygons, index) => ({ name: report.areas[index].name, rings: rings(polygons) })) : [],
    tracks: (report?.tracks ?? []).map((track) => track.map(project)),
    photos: pictures.map(({ uid, id, corners }) => ({ url: `api/missions/${uid}/overviews/${id}`, corners: corners.map(project) })),
  };
}

export class Ground {
  #shapes = shapesOf(null);
  #canvas = document.createElement("canvas");
  /** The canvas shows this view. */
  #drawn = "";
  /** @type {GridLine[]} */
  #grid = [];
  #gridTimer = 0;
  #gridQuery = "";
  #redrawTimer = 0;
  /** @type {{ text: string, at: Point }[]} */
  #heights = [];
  /** The contours in view are this far apart. */
  intervalM = 0;
  #view;
  #layers;
  #imagery;

  /** @param {Viewport} view @param {Layers} layers */
  constructor(view, layers) {
    this.#view = view;
    this.#layers = layers;
    this.#imagery = new Imagery(view, () => (this.#redrawTimer ||= setTimeout(() => this.invalidate(), REDRAW_PAUSE_MS)));
    state.on(["coverage"], () => ((this.#shapes = shapesOf(state.coverage)), this.invalidate()));
    state.on(["isDark", "mission"], () => this.invalidate());
  }

  /** These must be in view for all of it to be. */
  get points() {
    const { tracks, areas, regions } = this.#shapes;
    return [...tracks, ...[...areas, ...regions].flatMap((shape) => shape.rings)].flat();
  }

  invalidate() {
    [this.#drawn, this.#redrawTimer] = ["", 0];
    this.#view.redraw();
  }

  /** @param {CanvasRenderingContext2D} pen */
  draw(pen) {
    const { centre, scale, size } = this.#view;
    const view = [centre, scale, size, devicePixelRatio].join();
    if (view !== this.#drawn) {
      [this.#drawn, this.#canvas.width, this.#canvas.height] = [view, pen.canvas.width, pen.canvas.height];
      penOf(this.#canvas).scale(devicePixelRatio, devicePixelRatio);
      this.#drawAnew(penOf(this.#canvas));
    }
    pen.drawImage(this.#canvas, 0, 0, ...size);
  }

  /** @param {Labels} labels */
  write(labels) {
    const { toScreen, size } = this.#view;
    for (const { name, rings } of this.#shapes.areas.slice(0, 200)) {
      const top = rings[0].reduce((highest, point) => (point[1] < highest[1] ? point : highest));
      labels.write(name, toScreen(top), "area", 6);
    }
    for (const { label, is_upright, places } of this.#layers.grid ? this.#grid : []) {
      const [from, to] = [places[0], places[places.length - 1]].map(project).map(toScreen);
      const [axis, edgePx] = is_upright ? [1, 9] : [0, 4 + 3.4 * label.length];
      const share = (edgePx - from[axis]) / (to[axis] - from[axis]);
      if (size[0] > 340) labels.write(label, [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])], "grid");
    }
    for (const { text, at } of this.#heights) labels.write(text, at, "height");
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawAnew(pen) {
    const [{ regions, bands, areas, tracks, photos }, layers, { coverage, isDark }] = [this.#shapes, this.#layers, state];
    const path = (/** @type {Point[][]} */ lines) => pathOf(lines, this.#view.toScreen);
    this.#imagery.begin();
    if (coverage?.basemap) this.#imagery.drawTiles(pen, (tile) => `api/tiles/${tile}?${coverage.layers}`, [coverage.basemap.min_zoom, coverage.basemap.max_zoom]);
    // A paper map is white, which would dazzle at night.
    if (coverage?.basemap && isDark) Object.assign(pen, { fillStyle: "#0008" }).fillRect(0, 0, ...this.#view.size);
    const relief = coverage?.has_terrain && layers.relief ? this.#imagery.drawTiles(pen, (tile) => `api/relief/${tile}?${coverage.layers}`, RELIEF_ZOOMS) : [];
    this.#heights = relief.flatMap(({ facts, toScreen }) => facts.labels.map(({ pixel, height_m }) => ({ text: String(height_m), at: toScreen(pixel) })));
    this.intervalM = relief[0]?.facts.interval_m ?? 0;
    if (layers.pictures) this.#imagery.drawPhotos(pen, photos);
    // Before any flight, all of every segment is unseen, which says nothing.
    if (layers.coverage && tracks.length) for (const { rings, colour, opacity } of regions) paint(pen, path(rings), colour + opacity, [colour, 1.5]);
    if (layers.chances) bands.forEach((rings, index) => paint(pen, path(rings), `${BAND_COLOURS[index]}dd`));
    if (layers.grid) {
      this.#askForGrid();
      paint(pen, path(this.#grid.map(({ places }) => places.map(project))), null, [isDark ? "#9db4cc55" : "#24405c55", 1]);
    }
    paint(pen, path(tracks), null, ["#fffa", 3.5], [TRACK_COLOUR, 1.5]);
    paint(pen, path(areas.flatMap((area) => area.rings)), null, [isDark ? "#000" : "#fff", 5], [isDark ? "#dde3ea" : "#121820", 2.5]);
  }

  #askForGrid() {
    const view = this.#view;
    const extent = { ...placeOf(view.centre), reach_m: Math.max(...view.size) / 2 / pxPerMetre(view), notation: state.mission?.particulars.notation ?? "degrees" };
    const wanted = String(query(extent));
    if (wanted === this.#gridQuery) return;
    this.#gridQuery = wanted;
    clearTimeout(this.#gridTimer);
    this.#gridTimer = setTimeout(async () => {
      /** @type {?GridLine[]} */
      const grid = await ask(`api/grid?${wanted}`).catch(() => null);
      if (!grid || wanted !== this.#gridQuery) return;
      this.#grid = grid.filter(({ places }) => places.length > 1);
      this.invalidate();
    }, GRID_PAUSE_MS);
  }
}
