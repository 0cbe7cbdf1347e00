// The map's pictures: tiles of the base map and of the hills, and the flights' own photos.

import { Refusal, request } from "../core/server.js";
import { distance } from "../core/viewport.js";

/** @import { Viewport } from "../core/viewport.js" */
/** @import { Point } from "../types.js" */
/** @typedef {{ interval_m: number, labels: { pixel: Point, height_m: number }[] }} ReliefFacts */
/** @typedef {{ bitmap?: ImageBitmap, facts?: ReliefFacts, failedMs?: number }} Image */

export const TILE_PX = 256;
/** Beyond these many in view, more would only hide the map. */
const MOST_PHOTOS = 250;
const KEPT_IMAGES = 600;
/** A browser has six connections, and verdicts need one. */
const MOST_AT_ONCE = 3;
const RETRY_MS = 5000;
/** A tile that has not come yet is stood in for by a part of one from up to this many zooms further out. */
const MOST_ZOOMS_OUT = 4;

/** @type {(a: Point, b: Point) => number} */
const cross = (a, b) => a[0] * b[1] - a[1] * b[0];
/** @type {(a: Point, b: Point) => Point} */
const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];

/**
 * A canvas can only shear, so an oblique picture goes down in patches, each sheared to fit.
 * @type {(pen: CanvasRenderingContext2D, image: ImageBitmap, corners: Point[]) => void}
 */
function drawInPerspective(pen, image, [a, b, c, d]) {
  const [fromB, fromD, skew] = [minus(b, c), minus(d, c), minus(minus(a, b), minus(d, c))];
  const [g, h] = [cross(skew, fromD), cross(fromB, skew)].map((area) => area / cross(fromB, fromD));
  const at = (/** @type {number} */ u, /** @type {number} */ v) => [0, 1].map((i) => (a[i] + u * (b[i] * (1 + g) - a[i]) + v * (d[i] * (1 + h) - a[i])) / (1 + g * u + h * v));
  const patches = Math.min(12, Math.ceil(Math.sqrt(Math.hypot(...skew) / 2)) || 1);
  const [width, height, grown] = [image.width / patches, image.height / patches, patches > 1 ? 1.05 : 1];
  for (let index = 0; index < patches ** 2; index++) {
    const [column, row] = [index % patches, Math.floor(index / patches)];
    const [corner, right, below] = [[0, 0], [1, 0], [0, 1]].map(([x, y]) => at((column + x) / patches, (row + y) / patches));
    pen.save();
    pen.transform(right[0] - corner[0], right[1] - corner[1], below[0] - corner[0], below[1] - corner[1], corner[0], corner[1]);
    pen.drawImage(image, column * width, row * height, width * grown, height * grown, 0, 0, grown, grown);
    pen.restore();
  }
}

export class Imagery {
  /** @type {Map<string, Image>} The one that was used last comes last. */
  #images = new Map();
  /** @type {string[]} The view wants these, and they have not been asked for yet. */
  #wanted = [];
  #loading = 0;
  #view;
  #onLoad;

  /** @param {Viewport} view @param {() => void} onLoad */
  constructor(view, onLoad) {
    this.#view = view;
    this.#onLoad = onLoad;
  }

  /** What an earlier view wanted is no longer waited for. */
  begin() {
    this.#wanted = [];
    queueMicrotask(() => this.#loadMore());
  }

  /**
   * Gives the facts of the tiles that it drew, each with a way from its pixels to the screen.
   * @param {CanvasRenderingContext2D} pen
   * @param {(tile: string) => string} urlOf It is given the zoom, the column and the row, with slashes between.
   * @param {Point} zooms These are the least and the most that there are.
   */
  drawTiles(pen, urlOf, [leastZoom, mostZoom]) {
    const { scale, size, toScreen, toWorld } = this.#view;
    const wanted = Math.round(Math.log2(scale / TILE_PX));
    const zoom = Math.max(leastZoom, Math.min(mostZoom, wanted));
    const [count, drawn] = [2 ** zoom, /** @type {{ facts: ReliefFacts, toScreen: (pixel: Point) => Point }[]} */ ([])];
    if (wanted < leastZoom - 2) return drawn;
    const [low, high] = [toWorld([0, 0]), toWorld(size)].map((corner) => corner.map((length) => Math.floor(length * count)));
    for (let row = Math.max(0, low[1]); row <= Math.min(count - 1, high[1]); row++) {
      for (let column = low[0]; column <= high[0]; column++) {
        const wrapped = ((column % count) + count) % count;
        // Whole pixels leave no seam between two tiles.
        const [[left, top], [right, bottom]] = [0, 1].map((step) => toScreen([(column + step) / count, (row + step) / count]).map(Math.round));
        const { facts } = this.#want(urlOf(`${zoom}/${wrapped}/${row}`));
        if (facts) drawn.push({ facts, toScreen: ([x, y]) => toScreen([(column + x / TILE_PX) / count, (row + y / TILE_PX) / count]) });
        for (let out = 0; out <= Math.min(zoom, MOST_ZOOMS_OUT); out++) {
          const [bitmap, parts] = [this.#images.get(urlOf(`${zoom - out}/${wrapped >> out}/${row >> out}`))?.bitmap, 2 ** out];
          if (!bitmap) continue;
          const sidePx = bitmap.width / parts;
          pen.drawImage(bitmap, (wrapped % parts) * sidePx, (row % parts) * sidePx, sidePx, sidePx, left, top, right - left, bottom - top);
          break;
        }
      }
    }
    return drawn;
  }

  /**
   * Of photos with nearly the same middle, only one is drawn.
   * @param {CanvasRenderingContext2D} pen
   * @param {{ url: string, corners: Point[] }[]} photos
   */
  drawPhotos(pen, photos) {
    const [view, byCell] = [this.#view, new Map()];
    for (const photo of photos) {
      const [a, , c] = photo.corners;
      const [middle, reach] = [/** @type {Point} */ ([(a[0] + c[0]) / 2, (a[1] + c[1]) / 2]), distance(a, c)];
      const cell = 2 ** Math.round(Math.log2(reach / 8));
      if (view.shows(view.toScreen(middle), reach * view.scale)) byCell.set(middle.map((length) => Math.round(length / cell)).join(), photo);
    }
    const step = Math.ceil(byCell.size / MOST_PHOTOS);
    for (const { url, corners } of [...byCell.values()].filter((_, index) => index % step === 0)) {
      const { bitmap } = this.#want(url);
      if (bitmap) drawInPerspective(pen, bitmap, corners.map(view.toScreen));
    }
  }

  /** @param {string} url @returns {Image} */
  #want(url) {
    const image = this.#images.get(url);
    this.#images.delete(url);
    if (image && Date.now() - (image.failedMs ?? Infinity) < RETRY_MS) this.#images.set(url, image);
    else this.#wanted.push(url);
    return image ?? {};
  }

  #loadMore() {
    for (let url; this.#loading < MOST_AT_ONCE && (url = this.#wanted.shift()); ) {
      if (!this.#images.has(url)) this.#load(url);
    }
  }

  /** @param {string} url */
  async #load(url) {
    /** @type {Image} */
    const image = {};
    this.#images.set(url, image);
    this.#loading++;
    try {
      const response = await request(url, { priority: "low" });
      image.facts = JSON.parse(response.headers.get("sarspot-facts") ?? "null") ?? undefined;
      image.bitmap = await createImageBitmap(await response.blob());
      this.#onLoad();
    } catch (error) {
      if (!(error instanceof Refusal)) image.failedMs = Date.now();
    }
    for (const [oldUrl, { bitmap }] of this.#images) {
      if (this.#images.size <= KEPT_IMAGES) break;
      this.#images.delete(oldUrl);
      bitmap?.close();
    }
    this.#loading--;
    this.#loadMore();
  }
}
