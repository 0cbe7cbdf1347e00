// The map: tiles, the flight's own pictures, coverage, the track and the alerts.
// Its world is Web Mercator, one unit round the equator.

import { element, kept } from "./dom.js";
import { Viewport, distance } from "./viewport.js";

const EQUATOR_M = 40_075_017;
const TILE_PX = 256;
const COLOURS = { unreviewed: "#ffb000", confirmed: "#e00000", dismissed: "#808080" };
const BAND_COLOURS = ["#ffe0b0", "#e4f0a0", "#98d890", "#40a870"];
// Beyond these many in view, more would only hide the map.
const MOST_LABELS = 150;
const MOST_PICTURES = 250;
const KEPT_IMAGES = 600;

export class FlightMap {
  origin;
  #images = new Map();
  #pictures = [];
  #regions = [];
  #tracks = [];
  #pins = [];
  #aircraft = [];
  #showsPictures = true;
  #bands = [];
  #showsChances = false;
  #areas = [];
  #markers = [];
  #plan = [];
  #place = kept("map", {});
  #uids;

  constructor(holder, { choose, showSpot }) {
    const spot = holder.querySelector("#spot");
    spot.onclick = () => (spot.ariaPressed = spot.ariaPressed !== "true");
    const tap = (at) => {
      if (spot.ariaPressed === "true") {
        const [x, y] = this.view.toWorld(at);
        spot.ariaPressed = false;
        return showSpot({ lat: (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI, lon: 360 * (x - 0.5) });
      }
      const toScreen = this.view.toScreen;
      const away = (pin) => distance(toScreen(pin.point), at);
      const nearest = this.#pins.filter((pin) => away(pin) < 28).sort((a, b) => away(a) - away(b))[0];
      if (nearest) choose(nearest.alert);
    };
    this.view = new Viewport(holder, { scales: [TILE_PX, 2 ** 32], draw: (pen) => this.#draw(pen), tap, resize: () => this.#follow() });
    addEventListener("pagehide", () => {
      const { isMoved, centre, scale } = this.view;
      Object.assign(this.#place, { value: { isMoved, centre, scale, uids: this.#uids } }).keep();
    });
    holder.querySelector("#fit").onclick = () => this.fit();
    holder.querySelector("#show-pictures").onclick = (event) => {
      this.#showsPictures = !this.#showsPictures;
      event.target.ariaPressed = this.#showsPictures;
      this.view.redraw();
    };
    this.legend = holder.querySelector("#chances");
    holder.querySelector("#show-chances").onclick = (event) => {
      this.#showsChances = event.target.ariaPressed = !this.#showsChances;
      this.legend.hidden = !this.#showsChances;
      this.view.redraw();
    };
  }

  setPlan(flights) {
    this.#plan = flights.map((places) => places.map((place) => this.#project(place)));
    this.view.redraw();
  }

  /** A reload keeps the view, and wholly other flights start afresh. */
  setFlights(uids) {
    const { isMoved, centre, scale, uids: before = [] } = this.#place.value;
    const isSame = (this.#uids ?? before).some((uid) => uids.includes(uid));
    if (!isSame) this.view.isMoved = false;
    else if (!this.#uids && isMoved) Object.assign(this.view, { isMoved, centre, scale });
    this.#uids = uids;
  }

  setCoverage({ flights, pictures, basemap, areas, bands }) {
    this.origin ??= flights.tracks.flat()[0] ?? areas[0]?.polygons.flat(2)[0] ?? flights.markers[0];
    this.basemap = basemap;
    const line = (places) => places.map((place) => this.#project(place));
    const rings = (region) => region.polygons.flat().map(line);
    const { searched, coarse, gaps } = flights.coverage;
    this.#regions = [["#00a050", "22", rings(searched)], ["#ffd000", "77", rings(coarse)], ["#e000e0", "55", rings(gaps)]];
    this.#areas = flights.has_areas ? areas.flatMap(rings) : [];
    this.#markers = flights.markers.map((marker) => ({ name: marker.name, point: this.#project(marker) }));
    this.#bands = bands.map((band, index) => [BAND_COLOURS[index], "dd", rings(band)]);
    const keys = bands.map(({ low, high }, index) => {
      const key = element("i", { textContent: `${Math.round(100 * low)} to ${Math.round(100 * high)}%` });
      key.style.background = BAND_COLOURS[index];
      return key;
    });
    this.legend.replaceChildren("Probability of detection, for a person in the open: ", ...keys);
    this.#tracks = flights.tracks.map(line);
    this.#pictures = pictures.map(({ uid, id, corners }) => ({ url: `api/missions/${uid}/overviews/${id}`, corners: line(corners) }));
    this.#follow();
    this.view.redraw();
  }

  setAircraft(aircraft) {
    const placed = aircraft.filter(({ place }) => place);
    this.origin ??= placed[0]?.place;
    this.#aircraft = placed.map((craft) => ({ ...craft, point: this.#project(craft.place) }));
    this.#follow();
    this.view.redraw();
  }

  /** Keeps everything in view, until someone moves the map. */
  #follow() {
    if (!this.view.isMoved) this.fit();
  }

  setAlerts(alerts, chosen) {
    this.chosen = chosen;
    this.origin ??= alerts.find((alert) => alert.lat !== null);
    const isFirst = !this.#pins.length;
    this.#pins = alerts.filter((alert) => alert.lat !== null).map((alert) => ({ alert, point: this.#project(alert) }));
    if (isFirst) this.#follow();
    this.view.redraw();
  }

  /** Brings the alert into view, if it is not. */
  bringIntoView(alert) {
    const point = alert?.lat == null ? null : this.#project(alert);
    if (point && this.view.isMoved && !this.#isInView(this.view.toScreen(point), -10)) this.view.show(point);
    this.view.redraw();
  }

  fit() {
    const points = [this.#tracks, this.#areas, this.#regions.map(([, , rings]) => rings).flat()].flat(2).concat([...this.#pins, ...this.#aircraft, ...this.#markers].map((mark) => mark.point));
    const extreme = (axis, pick) => points.reduce((most, point) => pick(most, point[axis]), points[0][axis]);
    if (points.length) this.view.fit([extreme(0, Math.min), extreme(1, Math.min), extreme(0, Math.max), extreme(1, Math.max)], 2 ** 27);
  }

  // Longitudes run on past 180, so that a flight over the date line stays in one piece.
  #project({ lat, lon }) {
    const turns = Math.round(((this.origin?.lon ?? lon) - lon) / 360);
    return [lon / 360 + 0.5 + turns, 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI)];
  }

  get #pxPerMetre() {
    return (this.view.scale * Math.cosh((0.5 - this.view.centre[1]) * 2 * Math.PI)) / EQUATOR_M;
  }

  /** @param {number[]} point */
  #isInView([x, y], marginPx, [width, height] = this.view.size) {
    return x > -marginPx && y > -marginPx && x < width + marginPx && y < height + marginPx;
  }

  /** Null until it has loaded. */
  #image(url) {
    const image = this.#images.get(url) ?? Object.assign(new Image(), { src: url, onload: () => this.view.redraw() });
    this.#images.delete(url);
    this.#images.set(url, image);
    if (this.#images.size > KEPT_IMAGES) this.#images.delete(this.#images.keys().next().value);
    return image.complete && image.naturalWidth ? image : null;
  }

  #draw(pen) {
    pen.font = "bold 16px system-ui, sans-serif";
    pen.lineJoin = "round";
    if (!this.origin) return label(pen, "No frame has a position, so there is no map.", 12, 80);
    if (this.basemap) this.#drawTiles(pen);
    if (this.#showsPictures) this.#drawPictures(pen);
    for (const [colour, opacity, rings] of this.#regions.concat(this.#showsChances ? this.#bands : [])) {
      this.#trace(pen, rings);
      pen.fillStyle = colour + opacity;
      pen.fill("evenodd");
      stroke(pen, colour, 2);
    }
    this.#trace(pen, this.#tracks);
    stroke(pen, "#fff", 4);
    stroke(pen, "#0040e0", 2);
    this.#trace(pen, this.#areas);
    stroke(pen, "#fff", 6);
    stroke(pen, "#000", 3);
    this.#trace(pen, this.#plan);
    stroke(pen, "#000", 5);
    stroke(pen, "#00e0e0", 3);
    this.#drawMarkers(pen);
    this.#drawPins(pen);
    this.#drawAircraft(pen);
    this.#drawScale(pen);
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawMarkers(pen) {
    const shown = this.#markers.filter(({ point }) => this.#isInView(this.view.toScreen(point), 20));
    for (const { point, name } of shown) {
      const [x, y] = this.view.toScreen(point);
      pen.beginPath();
      for (const [right, down] of [[0, 0], [9, -18], [-9, -18]]) pen.lineTo(x + right, y + down);
      pen.closePath();
      Object.assign(pen, { fillStyle: "#000" }).fill();
      stroke(pen, "#fff", 2);
      if (shown.length <= MOST_LABELS) label(pen, name, x + 12, y - 8);
    }
  }

  #drawAircraft(pen) {
    for (const { point, system, is_silent } of this.#aircraft) {
      const [x, y] = this.view.toScreen(point);
      pen.beginPath();
      for (const [right, down] of [[0, -13], [13, 0], [0, 13], [-13, 0]]) pen.lineTo(x + right, y + down);
      pen.closePath();
      Object.assign(pen, { fillStyle: is_silent ? "#808080" : "#0040e0" }).fill();
      stroke(pen, "#fff", 3);
      label(pen, `Aircraft ${system}${is_silent ? ", last heard here" : ""}`, x + 16, y + 18);
    }
  }

  #trace(pen, lines) {
    const toScreen = this.view.toScreen;
    pen.beginPath();
    for (const line of lines) line.forEach((point, index) => pen[index ? "lineTo" : "moveTo"](...toScreen(point)));
  }

  #drawTiles(pen) {
    const wanted = Math.round(Math.log2(this.view.scale / TILE_PX));
    if (wanted < this.basemap.min_zoom - 2) return;
    const zoom = Math.max(this.basemap.min_zoom, Math.min(this.basemap.max_zoom, wanted));
    const [count, toScreen] = [2 ** zoom, this.view.toScreen];
    const [low, high] = [[0, 0], this.view.size].map((corner) => this.view.toWorld(corner).map((length) => Math.floor(length * count)));
    for (let row = Math.max(0, low[1]); row <= Math.min(count - 1, high[1]); row++) {
      for (let column = low[0]; column <= high[0]; column++) {
        const image = this.#image(`api/tiles/${zoom}/${((column % count) + count) % count}/${row}`);
        const sidePx = this.view.scale / count + 0.5;
        if (image) pen.drawImage(image, ...toScreen([column / count, row / count]), sidePx, sidePx);
      }
    }
  }

  // Of pictures with nearly the same middle, only one is drawn.
  #drawPictures(pen) {
    const [toScreen, size, byCell] = [this.view.toScreen, this.view.size, new Map()];
    for (const { url, corners } of this.#pictures) {
      const [middle, reach] = [between(corners[0], corners[2], 0.5), distance(corners[0], corners[2])];
      const cell = 2 ** Math.round(Math.log2(reach / 8));
      if (this.#isInView(toScreen(middle), reach * this.view.scale, size)) {
        byCell.set(middle.map((length) => Math.round(length / cell)).join(), { url, corners });
      }
    }
    const step = Math.ceil(byCell.size / MOST_PICTURES);
    for (const { url, corners } of [...byCell.values()].filter((_, index) => index % step === 0)) {
      const image = this.#image(url);
      if (image) drawInPerspective(pen, image, corners.map(toScreen));
    }
  }

  #drawPins(pen) {
    const [toScreen, size, pxPerMetre] = [this.view.toScreen, this.view.size, this.#pxPerMetre];
    const inView = this.#pins.map(({ alert, point }) => [alert, toScreen(point)]).filter(([, at]) => this.#isInView(at, 40, size));
    const isCrowded = inView.length > MOST_LABELS;
    // Weakest first, so that the strongest and the chosen one lie on top.
    for (const [alert, [x, y]] of inView.reverse().concat(inView.filter(([alert]) => alert === this.chosen))) {
      const isChosen = alert === this.chosen;
      if (isCrowded && !isChosen) {
        square(pen, x, y, 5, "#000");
        square(pen, x, y, 3.5, COLOURS[alert.verdict]);
        continue;
      }
      circle(pen, x, y, alert.radius_m * pxPerMetre);
      stroke(pen, isChosen ? "#fff" : "#0008", isChosen ? 6 : 3.5);
      stroke(pen, isChosen ? "#0040e0" : COLOURS[alert.verdict], isChosen ? 3 : 1.5);
      circle(pen, x, y, isChosen ? 10 : 7);
      pen.fillStyle = COLOURS[alert.verdict];
      pen.fill();
      stroke(pen, "#000", 2);
      label(pen, alert.pin, x + 12, y - 6);
    }
  }

  #drawScale(pen) {
    const metres = 10 ** Math.floor(Math.log10(150 / this.#pxPerMetre));
    pen.beginPath();
    pen.moveTo(12, 36);
    pen.lineTo(12 + metres * this.#pxPerMetre, 36);
    stroke(pen, "#fff", 8);
    stroke(pen, "#000", 4);
    label(pen, `${metres < 1000 ? `${metres} m` : `${metres / 1000} km`}, north up`, 12, 24);
  }
}

function between(a, b, share) {
  return a.map((length, axis) => length + share * (b[axis] - length));
}

// A canvas can only shear, so an oblique picture goes down in patches, each sheared to fit.
function drawInPerspective(pen, image, [a, b, c, d]) {
  const cross = (p, q) => p[0] * q[1] - p[1] * q[0];
  const [fromB, fromD] = [b, d].map((corner) => [corner[0] - c[0], corner[1] - c[1]]);
  const skew = [0, 1].map((axis) => a[axis] - b[axis] + c[axis] - d[axis]);
  const [g, h] = [cross(skew, fromD), cross(fromB, skew)].map((area) => area / cross(fromB, fromD));
  const at = (u, v) => [0, 1].map((i) => (a[i] + u * (b[i] * (1 + g) - a[i]) + v * (d[i] * (1 + h) - a[i])) / (1 + g * u + h * v));
  const patches = Math.min(12, Math.ceil(Math.sqrt(Math.hypot(...skew) / 2)) || 1);
  const [width, height] = [image.width / patches, image.height / patches];
  for (let index = 0; index < patches ** 2; index++) {
    const [column, row] = [index % patches, Math.floor(index / patches)];
    const [corner, right, below] = [[0, 0], [1, 0], [0, 1]].map(([x, y]) => at((column + x) / patches, (row + y) / patches));
    const grown = patches > 1 ? 1.05 : 1;
    pen.save();
    pen.transform(right[0] - corner[0], right[1] - corner[1], below[0] - corner[0], below[1] - corner[1], ...corner);
    pen.drawImage(image, column * width, row * height, width * grown, height * grown, 0, 0, grown, grown);
    pen.restore();
  }
}

function stroke(pen, strokeStyle, lineWidth) {
  Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}

function circle(pen, x, y, radiusPx) {
  pen.beginPath();
  pen.arc(x, y, radiusPx, 0, 2 * Math.PI);
}

function square(pen, x, y, halfPx, fillStyle) {
  Object.assign(pen, { fillStyle }).fillRect(x - halfPx, y - halfPx, 2 * halfPx, 2 * halfPx);
}

function label(pen, text, x, y) {
  Object.assign(pen, { strokeStyle: "#fff", fillStyle: "#000", lineWidth: 4 }).strokeText(text, x, y);
  pen.fillText(text, x, y);
}
