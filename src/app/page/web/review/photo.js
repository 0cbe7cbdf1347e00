// One whole frame with its boxes, to pan and zoom. A click in it starts an alert of the reviewer's own, or picks a colour.

import { byId, colourKey, dialogById, field, formById, press, selectById } from "../core/dom.js";
import { go, openDialog } from "../core/navigation.js";
import { boxQuery } from "../core/pictures.js";
import { reviewer } from "../core/reviewer.js";
import { ask, request } from "../core/server.js";
import { alerts, state } from "../core/state.js";
import { send } from "../core/sync.js";
import { Viewport, penOf } from "../core/viewport.js";
import { causeOf, percent } from "../core/words.js";

/** @import { Box, FrameBox, Point } from "../types.js" */
/** @typedef {{ uid: string, frame_id: number, frame?: string, box?: Box, crop?: HTMLImageElement, crop_box?: ?Box }} Shown */

/** @type {(box: Box) => Point} */
const middle = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
/** @type {(middle: Point, sidePx: number) => Box} */
const around = ([x, y], sidePx) => [x - sidePx / 2, y - sidePx / 2, x + sidePx / 2, y + sidePx / 2];
/** @type {(shown: Shown) => string} */
const urlOf = ({ uid, frame_id }) => `api/missions/${uid}/frames/${frame_id}`;

/** The mean of a few pixels is free of the sensor's noise. @type {(frame: ImageBitmap, at: Point) => string} */
function colourAt(frame, [x, y]) {
  const pen = penOf(new OffscreenCanvas(3, 3));
  pen.drawImage(frame, x - 1, y - 1, 3, 3, 0, 0, 3, 3);
  const { data } = pen.getImageData(0, 0, 3, 3);
  const mean = (/** @type {number} */ channel) => data.filter((_, index) => index % 4 === channel).reduce((sum, level) => sum + level, 0) / 9;
  return `#${[0, 1, 2].map((channel) => Math.round(mean(channel)).toString(16).padStart(2, "0")).join("")}`;
}

class Photo {
  #dialog = dialogById("photo");
  #caption = byId("caption");
  #form = formById("add");
  #side = field(this.#form, "side");
  #note = field(this.#form, "note");
  #view = new Viewport(this.#dialog, { scales: [0.02, 12], draw: (pen) => this.#draw(pen), tap: (at) => this.#tap(at), needsShift: true });
  /** @type {?ImageBitmap} */
  frame = null;
  /** @type {?Shown} */
  #shown = null;
  /** @type {FrameBox[]} */
  #boxes = [];
  /** @type {?Box} This is the box of the alert that is being added. */
  #marked = null;
  #isPickingColour = false;

  constructor() {
    byId("pick").onclick = () => this.#pickColours(!this.#isPickingColour);
    byId("whole").onclick = () => this.#fit();
    this.#form.onreset = () => this.#mark(null);
    this.#side.oninput = () => this.#marked && this.#mark(around(middle(this.#marked), this.#side.valueAsNumber), false);
    this.#form.onsubmit = (event) => (event.preventDefault(), this.#add());
  }

  get isOpen() {
    return this.#dialog.open;
  }

  /** While it is, no key may move on to another picture. */
  get isAdding() {
    return Boolean(this.#marked);
  }

  get showsChosen() {
    return this.isOpen && Boolean(this.#shown?.crop) && !this.isAdding;
  }

  close() {
    this.#dialog.close();
  }

  /** @param {string} words */
  openEmpty(words) {
    this.frame?.close();
    [this.#shown, this.#boxes, this.frame, this.#caption.textContent] = [null, [], null, words];
    byId("browsing").hidden = true;
    this.#pickColours(false);
    this.#form.reset();
    openDialog(this.#dialog);
  }

  /** With a `box` it zooms to that. A `crop` of it shows at once, and the frame fills in round it. @param {Shown} shown */
  async open(shown) {
    const { frame: name = "", box } = shown;
    this.openEmpty(`Loading ${name}`);
    this.#shown = shown;
    if (box) this.#view.show(middle(box), 1.5);
    try {
      const [response, boxes] = await Promise.all([request(urlOf(shown)), ask(`${urlOf(shown)}/boxes`)]);
      const frame = await createImageBitmap(await response.blob());
      if (this.#shown !== shown) return frame.close();
      [this.frame, this.#boxes, this.#caption.textContent] = [frame, boxes, `Click on a person to add an alert. ${name}`];
      if (!box) this.#fit();
      this.#mark(box && !shown.crop ? box : null);
    } catch (error) {
      if (this.#shown === shown) this.#caption.textContent = `${shown.crop ? "Only the crop is shown" : "No picture"}. ${causeOf(error)}`;
    }
  }

  #fit() {
    if (this.frame) this.#view.fit([0, 0, this.frame.width, this.frame.height]);
  }

  /** @param {Point} at */
  #tap(at) {
    const [x, y] = this.#view.toWorld(at).map(Math.floor);
    if (!this.frame || x < 0 || y < 0 || x >= this.frame.width || y >= this.frame.height) return;
    if (this.#isPickingColour) return this.#offerColour(colourAt(this.frame, [x, y]));
    const under = this.#visibleBoxes.find(({ box: [left, top, right, bottom], alert_id }) => !alert_id && left <= x && x <= right && top <= y && y <= bottom);
    this.#mark(under?.box ?? around([x, y], this.#side.valueAsNumber));
  }

  /** What is typed next is the note, and must not be taken for keys. @param {?Box} box */
  #mark(box, takesFocus = true) {
    [this.#marked, this.#form.hidden] = [box, !box];
    if (box && takesFocus) this.#note.focus();
    this.#view.redraw();
  }

  /** A request that fails leaves the form as it is, to be sent again. */
  async #add() {
    const [shown, box] = [this.#shown, this.#marked];
    if (!shown || !box) return;
    try {
      const body = { note: this.#note.value, reviewer: reviewer.sign() };
      const { id } = /** @type {{ id: number }} */ (await send(`${urlOf(shown)}/alerts?${boxQuery(box)}`, body));
      alerts.noteAdded(`${shown.uid}/${id}`);
      if (this.#shown !== shown) return;
      this.#boxes.push({ box, peak: 1, alert_id: id });
      this.#caption.textContent = "The alert is added to the list, as confirmed.";
      this.#form.reset();
    } catch (error) {
      this.#caption.textContent = `NOT ADDED. ${causeOf(error)}`;
    }
  }

  /** @param {boolean} isOn */
  #pickColours(isOn) {
    press(byId("pick"), (this.#isPickingColour = isOn));
    byId("search-colour").hidden = true;
    if (isOn) this.#caption.textContent = "Click on the colour to search for.";
  }

  /** @param {string} colour */
  #offerColour(colour) {
    const [button, { isOperator }] = [byId("search-colour"), state.rights];
    this.#caption.textContent = `The colour is ${colour}. ${isOperator ? "" : "Give that to whoever has the laptop."}`;
    button.replaceChildren(colourKey(colour), "Search every flight for it");
    button.hidden = !isOperator;
    button.onclick = () => {
      const started = send("api/jobs", { order: "scan_again", colour });
      started.then(() => (this.close(), go("search")), (error) => (this.#caption.textContent = causeOf(error)));
    };
  }

  get #visibleBoxes() {
    return this.#boxes.filter((detection) => detection.alert_id || detection.peak >= Number(selectById("threshold").value || Infinity));
  }

  /** @param {CanvasRenderingContext2D} pen */
  #draw(pen) {
    if (!this.#shown) return;
    const [{ uid, box, crop, crop_box }, { scale, toScreen }] = [this.#shown, this.#view];
    /** @type {(box: Box, grownPx?: number) => Box} */
    const onScreen = ([left, top, right, bottom], grownPx = 0) => {
      const [x, y] = toScreen([left, top]);
      return [x - grownPx, y - grownPx, (right - left) * scale + 2 * grownPx, (bottom - top) * scale + 2 * grownPx];
    };
    /** @type {(box: Box, colour: string, label?: string, grownPx?: number) => void} */
    const outline = (box, colour, label = "", grownPx = 12) => {
      const edges = onScreen(box, grownPx);
      for (const [strokeStyle, lineWidth] of [["#000", 5], [colour, 3]]) Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(...edges);
      Object.assign(pen, { font: "bold 16px system-ui, sans-serif", strokeStyle: "#000", fillStyle: colour }).strokeText(label, edges[0], edges[1] - 6);
      pen.fillText(label, edges[0], edges[1] - 6);
    };
    if (this.frame) pen.drawImage(this.frame, ...onScreen([0, 0, this.frame.width, this.frame.height]));
    else if (crop?.naturalWidth && crop_box) pen.drawImage(crop, ...onScreen(crop_box));
    if (box && (!this.frame || !crop_box)) outline(box, "#ffe600");
    for (const { box, peak, alert_id } of this.#visibleBoxes) {
      outline(box, alert_id ? "#ffe600" : "#fff", alert_id ? alerts.all.get(`${uid}/${alert_id}`)?.pin : percent(peak));
    }
    if (this.#marked) outline(this.#marked, "#00e0e0", "New", 0);
  }
}

export const photo = new Photo();
