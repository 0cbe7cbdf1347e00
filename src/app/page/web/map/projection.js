// The map's world is Web Mercator, with one unit round the equator.

/** @import { Place, Point } from "../types.js" */

const EQUATOR_M = 40_075_017;
/** @type {number | undefined} Longitudes run on past 180 from the first that is met, so that a flight over the date line stays in one piece. */
let firstLon;

/** @type {(place: Place) => Point} */
export function project({ lat, lon }) {
  const turns = Math.round(((firstLon ??= lon) - lon) / 360);
  return [lon / 360 + 0.5 + turns, 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI)];
}

/** @type {(point: Point) => Place} */
export const placeOf = ([x, y]) => ({ lat: (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI, lon: 360 * (x - Math.floor(x) - 0.5) });

/** @type {(view: { scale: number, centre: Point }) => number} */
export const pxPerMetre = ({ scale, centre }) => (scale * Math.cosh((0.5 - centre[1]) * 2 * Math.PI)) / EQUATOR_M;
