// A canvas that pans and zooms by mouse, wheel, touch, keyboard and the buttons on it.

import { all } from "./dom.js";

/** @import { Box, Point } from "../types.js" */

const TAP_PX = 8;
const KEY_STEP_PX = 40;
/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {HTMLCanvasElement | OffscreenCanvas} canvas */
export const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @typedef {{ scales: Point, draw: (pen: CanvasRenderingContext2D) => void, tap: (at: Point) => void, resize?: () => void, needsShift?: boolean }} Options */

export class Viewport {
  /** @type {Point} */
  centre = [0, 0];
  /** This is the screen's pixels for each unit of the world. */
  scale = 1;
  /** @type {Point} */
  size = [0, 0];
  /** Someone has panned or zoomed since it was last fitted. */
  isMoved = false;
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  #draggedPx = 0;
  #isDrawDue = false;
  #options;
  #canvas;

  /**
   * @param {HTMLElement} holder
   * @param {Options} options With `needsShift`, arrows alone are left to the page.
   */
  constructor(holder, options) {
    const canvas = /** @type {HTMLCanvasElement} */ (holder.querySelector("canvas"));
    this.#canvas = canvas;
    this.#options = options;
    /** @type {(event: MouseEvent) => Point} */
    const at = (event) => [event.offsetX, event.offsetY];
    new ResizeObserver(() => {
      this.size = [canvas.clientWidth, canvas.clientHeight];
      options.resize?.();
      this.redraw();
    }).observe(canvas);
    for (const button of all("[data-zoom]", holder)) button.onclick = () => this.zoom(Number(button.dataset.zoom));
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** Math.max(-0.5, Math.min(0.5, -event.deltaY / 200)), at(event));
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, at(event));
      this.#draggedPx = 0;
    };
    // A click must leave the keyboard where it was, with the alerts or in a note.
    canvas.onmousedown = (event) => event.preventDefault();
    canvas.onpointermove = (event) => this.#move(event.pointerId, at(event));
    canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.onpointerup = (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#draggedPx < TAP_PX) options.tap(at(event));
    };
    canvas.onkeydown = (event) => void (this.#takeKey(event) && event.preventDefault());
    canvas.onfocus = canvas.onblur = () => this.redraw();
  }

  /** @returns {Point} */
  get #middle() {
    return [this.size[0] / 2, this.size[1] / 2];
  }

  /** @type {(point: Point) => Point} */
  toScreen = ([x, y]) => [(x - this.centre[0]) * this.scale + this.size[0] / 2, (y - this.centre[1]) * this.scale + this.size[1] / 2];

  /** @type {(point: Point) => Point} */
  toWorld = ([x, y]) => [this.centre[0] + (x - this.size[0] / 2) / this.scale, this.centre[1] + (y - this.size[1] / 2) / this.scale];

  /** @param {Point} onScreen @param {number} marginPx */
  shows([x, y], marginPx) {
    return x > -marginPx && y > -marginPx && x < this.size[0] + marginPx && y < this.size[1] + marginPx;
  }

  /** @param {Point} centre */
  show(centre, scale = this.scale) {
    const [least, most] = this.#options.scales;
    [this.centre, this.scale] = [centre, Math.max(least, Math.min(most, scale || least))];
    this.redraw();
  }

  /** @param {Box} box */
  fit([left, top, right, bottom], mostScale = Infinity) {
    this.isMoved = false;
    const scale = 0.88 * Math.min(this.#canvas.clientWidth / (right - left), this.#canvas.clientHeight / (bottom - top));
    this.show([(left + right) / 2, (top + bottom) / 2], Math.min(scale, mostScale));
  }

  /** @param {number} factor */
  zoom(factor, about = this.#middle) {
    const before = this.toWorld(about);
    this.show(this.centre, this.scale * factor);
    const after = this.toScreen(before);
    this.#pan([after[0] - about[0], after[1] - about[1]]);
  }

  redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      if (!this.size[0] || !this.size[1]) return;
      [this.#canvas.width, this.#canvas.height] = this.size.map((length) => length * devicePixelRatio);
      const pen = penOf(this.#canvas);
      pen.scale(devicePixelRatio, devicePixelRatio);
      this.#options.draw(pen);
      if (this.#canvas.matches(":focus-visible")) this.#drawCross(pen);
    });
  }

  /** It shows what Enter would pick. @param {CanvasRenderingContext2D} pen */
  #drawCross(pen) {
    const [x, y] = this.#middle;
    const cross = new Path2D(`M${x - 14} ${y}h28M${x} ${y - 14}v28`);
    for (const [strokeStyle, lineWidth] of [["#fff", 4], ["#000", 2]]) Object.assign(pen, { strokeStyle, lineWidth }).stroke(cross);
  }

  /** @param {Point} byPx */
  #pan([right, down]) {
    this.isMoved = true;
    this.show([this.centre[0] + right / this.scale, this.centre[1] + down / this.scale]);
  }

  /** Says whether the key meant something. @param {KeyboardEvent} event */
  #takeKey({ key, shiftKey, ctrlKey, metaKey }) {
    const toward = shiftKey || !this.#options.needsShift ? ARROWS[key] : undefined;
    if (ctrlKey || metaKey) return false;
    if (toward) this.#pan([KEY_STEP_PX * toward[0], KEY_STEP_PX * toward[1]]);
    else if (["+", "=", "-"].includes(key)) this.zoom(key === "-" ? 0.5 : 2);
    else if (key === "Enter") this.#options.tap(this.#middle);
    else return false;
    return true;
  }

  /** @param {number} pointer @param {Point} to */
  #move(pointer, to) {
    const from = this.#pointers.get(pointer);
    if (!from) return;
    this.#pointers.set(pointer, to);
    this.#draggedPx += distance(from, to);
    const other = [...this.#pointers.values()].find((place) => place !== to);
    if (other) this.zoom(distance(to, other) / Math.max(1, distance(from, other)), other);
    else if (this.#draggedPx >= TAP_PX) this.#pan([from[0] - to[0], from[1] - to[1]]);
  }
}
