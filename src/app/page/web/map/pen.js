// Lines and shapes on the map's canvas.

/** @import { Point } from "../types.js" */

/** @type {(lines: Point[][], toScreen: (point: Point) => Point) => Path2D} */
export function pathOf(lines, toScreen) {
  const path = new Path2D();
  for (const line of lines) line.forEach((point, index) => path[index ? "lineTo" : "moveTo"](...toScreen(point)));
  return path;
}

/** @type {(middle: Point, radiusPx: number) => Path2D} */
export function circle([x, y], radiusPx) {
  const path = new Path2D();
  path.arc(x, y, radiusPx, 0, 2 * Math.PI);
  return path;
}

/**
 * Each stroke is a colour and a width, and is drawn over the one before.
 * @type {(pen: CanvasRenderingContext2D, path: Path2D, fill: ?string, ...strokes: [string, number][]) => void}
 */
export function paint(pen, path, fill, ...strokes) {
  if (fill) Object.assign(pen, { fillStyle: fill }).fill(path, "evenodd");
  for (const [strokeStyle, lineWidth] of strokes) Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round" }).stroke(path);
}
