// One whole frame with its boxes, to pan and zoom. A click in it starts an alert of the reviewer's own.

import { ask, byId, percent } from "./dom.js";
import { reviewer } from "./reviewer.js";
import { state } from "./state.js";
import { Viewport } from "./viewport.js";

export const spotQuery = ([left, top, right, bottom]) => new URLSearchParams({ left, top, right, bottom });

export class Photo {
  dialog = byId("photo");
  caption = byId("caption");
  form = byId("add");
  frame;
  #shown = null;
  #boxes = [];
  /** This is the box of the alert that is being added. */
  #marked = null;

  constructor(added) {
    this.added = added;
    this.view = new Viewport(this.dialog, { scales: [0.02, 12], draw: (pen) => this.#draw(pen), tap: (at) => this.#tap(at) });
    byId("pick").onclick = ({ target }) => (target.ariaPressed = target.ariaPressed !== "true");
    byId("close").onclick = () => this.close();
    byId("whole").onclick = () => this.#fit();
    this.form.onreset = () => this.#mark(null);
    this.form.side.oninput = () => this.#mark(around(middle(this.#marked), this.form.side.valueAsNumber));
    this.form.onsubmit = (event) => (event.preventDefault(), this.#add());
  }

  get isOpen() {
    return this.dialog.open;
  }

  get showsChosen() {
    return this.isOpen && Boolean(this.#shown?.crop) && !this.#marked;
  }

  close() {
    this.dialog.close();
  }

  openEmpty(words) {
    this.frame?.close();
    [this.#shown, this.#boxes, this.frame, this.caption.textContent] = [null, [], null, words];
    byId("browsing").hidden = true;
    this.form.reset();
    if (!this.isOpen) this.dialog.showModal();
  }

  /** With a `box` it zooms to that. A `crop` of it shows at once, and the frame fills in round it. */
  async open(shown) {
    const { uid, frame_id, frame: name = "", box } = shown;
    this.openEmpty(`Loading ${name}`);
    this.#shown = Object.assign(shown, { url: `api/missions/${uid}/frames/${frame_id}` });
    if (box) this.view.show(middle(box), 1.5);
    try {
      const [response, boxes] = await Promise.all([fetch(shown.url), ask(`${shown.url}/boxes`)]);
      if (!response.ok) throw new Error(await response.text());
      const frame = await createImageBitmap(await response.blob());
      if (this.#shown !== shown) return frame.close();
      [this.frame, this.#boxes, this.caption.textContent] = [frame, boxes, `Click on a person to add an alert. ${name}`];
      if (!box) this.#fit();
      this.#mark(box && !shown.crop ? box : null);
    } catch (error) {
      if (this.#shown === shown) this.caption.textContent = `${shown.crop ? "Only the crop is shown" : "No picture"}: ${error.message}`;
    }
  }

  #fit() {
    if (this.frame) this.view.fit([0, 0, this.frame.width, this.frame.height]);
  }

  #tap(at) {
    const [x, y] = this.view.toWorld(at).map(Math.floor);
    if (!(x >= 0 && y >= 0 && x < this.frame?.width && y < this.frame?.height)) return;
    if (byId("pick").ariaPressed === "true") return this.#pickColour(x, y);
    const under = this.#visibleBoxes.find(({ box: [left, top, right, bottom], alert_id }) => !alert_id && left <= x && x <= right && top <= y && y <= bottom);
    this.#mark(under?.box ?? around([x, y], this.form.side.valueAsNumber));
  }

  #mark(box) {
    [this.#marked, this.form.hidden] = [box, !box];
    this.view.redraw();
  }

  /** A request that fails leaves the form as it is, to be sent again. */
  async #add() {
    const [shown, box] = [this.#shown, this.#marked];
    try {
      const { id } = await ask(`${shown.url}/alerts?${spotQuery(box)}`, { body: { note: this.form.note.value, reviewer: reviewer.sign() } });
      this.added();
      if (this.#shown !== shown) return;
      this.#boxes.push({ box, alert_id: id });
      this.caption.textContent = "The alert is added to the list, as confirmed.";
      this.form.reset();
    } catch (error) {
      this.caption.textContent = `NOT ADDED: ${error.message}`;
    }
  }

  /** The mean of a few pixels is free of the sensor's noise. */
  #pickColour(x, y) {
    const pen = new OffscreenCanvas(3, 3).getContext("2d");
    pen.drawImage(this.frame, x - 1, y - 1, 3, 3, 0, 0, 3, 3);
    const { data } = pen.getImageData(0, 0, 3, 3);
    const mean = (channel) => data.filter((_, index) => index % 4 === channel).reduce((sum, level) => sum + level, 0) / 9;
    const digits = [0, 1, 2].map((channel) => Math.round(mean(channel)).toString(16).padStart(2, "0")).join("");
    this.caption.textContent = `To search for this colour, scan or fly with --colour ${digits}`;
  }

  get #visibleBoxes() {
    return this.#boxes.filter((detection) => detection.alert_id || detection.peak >= (byId("threshold").value || Infinity));
  }

  #draw(pen) {
    if (!this.#shown) return;
    const { uid, box, crop, crop_box } = this.#shown;
    const onScreen = ([left, top, right, bottom], grownPx = 0) => [
      ...this.view.toScreen([left, top]).map((length) => length - grownPx),
      ...[right - left, bottom - top].map((length) => length * this.view.scale + 2 * grownPx),
    ];
    const outline = (box, colour, label = "", grownPx = 12) => {
      const edges = onScreen(box, grownPx);
      for (const [strokeStyle, lineWidth] of [["#000", 5], [colour, 3]]) Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(...edges);
      Object.assign(pen, { font: "bold 16px system-ui, sans-serif", strokeStyle: "#000", fillStyle: colour }).strokeText(label, edges[0], edges[1] - 6);
      pen.fillText(label, edges[0], edges[1] - 6);
    };
    if (this.frame) pen.drawImage(this.frame, ...onScreen([0, 0, this.frame.width, this.frame.height]));
    else if (crop?.naturalWidth && crop_box) pen.drawImage(crop, ...onScreen(crop_box));
    if (box && !this.frame) outline(box, "#ffe600");
    for (const { box, peak, alert_id } of this.#visibleBoxes) {
      outline(box, alert_id ? "#ffe600" : "#fff", alert_id ? state.alerts.get(`${uid}/${alert_id}`)?.pin : percent(peak));
    }
    if (this.#marked) outline(this.#marked, "#00e0e0", "New", 0);
  }
}

const middle = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
/** @type {(middle: number[], sidePx: number) => number[]} */
const around = ([x, y], sidePx) => [x - sidePx / 2, y - sidePx / 2, x + sidePx / 2, y + sidePx / 2];
