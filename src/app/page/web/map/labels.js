// Writes on the map. A label that would cover another, or leave the map, is moved or left out.

/** @import { Box, Point } from "../types.js" */

/** @typedef {{ font: string, heightPx: number, colours: [string, string] }} Style These colours are for the day and the night. */

/** @type {Record<"name" | "area" | "height" | "grid", Style>} */
const STYLES = {
  name: { font: "bold 14px system-ui, sans-serif", heightPx: 16, colours: ["#000", "#fff"] },
  area: { font: "italic bold 14px system-ui, sans-serif", heightPx: 16, colours: ["#222", "#dde3ea"] },
  height: { font: "11px system-ui, sans-serif", heightPx: 13, colours: ["#7a4410", "#e0b080"] },
  grid: { font: "11px system-ui, sans-serif", heightPx: 13, colours: ["#234", "#b8c8d8"] },
};
/** @type {Point[]} */
const SIDES = [[1, -1], [1, 1], [-1, -1], [-1, 1], [1, 0], [-1, 0], [0, -1], [0, 1]];

export class Labels {
  /** @type {Box[]} */
  #taken = [];

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} size
   * @param {boolean} isDark
   */
  constructor(pen, size, isDark) {
    this.pen = pen;
    this.size = size;
    this.isDark = isDark;
  }

  /** @param {Point} middle @param {number} reachPx */
  keepClear([x, y], reachPx) {
    this.#taken.push([x - reachPx, y - reachPx, x + reachPx, y + reachPx]);
  }

  /**
   * The first that are written have the best places. Without `awayPx`, the label stands on the point itself.
   * @param {string} text
   * @param {Point} point
   * @param {keyof STYLES} kind
   */
  write(text, [x, y], kind, awayPx = 0) {
    const [{ pen, size, isDark }, { font, heightPx, colours }] = [this, STYLES[kind]];
    Object.assign(pen, { font, textAlign: "center", textBaseline: "middle" });
    const [across, down] = [pen.measureText(text).width / 2 + 2, heightPx / 2];
    /** @type {Box[]} */
    const boxes = (awayPx ? SIDES : [[0, 0]]).map(([right, below]) => {
      const [middleX, middleY] = [x + right * (across + awayPx), y + below * (down + (right ? 0 : awayPx))];
      return [middleX - across, middleY - down, middleX + across, middleY + down];
    });
    const isFree = (/** @type {Box} */ [left, top, right, bottom]) =>
      left >= 0 && top >= 0 && right <= size[0] && bottom <= size[1] && this.#taken.every((other) => right <= other[0] || bottom <= other[1] || left >= other[2] || top >= other[3]);
    const box = boxes.find(isFree);
    if (!box) return;
    this.#taken.push(box);
    Object.assign(pen, { strokeStyle: isDark ? "#111" : "#fff", fillStyle: colours[Number(isDark)], lineWidth: 3.5 }).strokeText(text, box[0] + across, box[1] + down);
    pen.fillText(text, box[0] + across, box[1] + down);
  }
}
