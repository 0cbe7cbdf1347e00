// A sighting in its whole frame, to pan and zoom.

import { Viewport } from "./viewport.js";

export class Photo {
  constructor(dialog) {
    Object.assign(this, { dialog, caption: dialog.querySelector("#caption") });
    this.view = new Viewport(dialog, { scales: [0.02, 12], draw: (pen) => this.#draw(pen), tap: (at) => this.#pick(at) });
    this.picker = dialog.querySelector("#pick");
    this.picker.onclick = () => (this.picker.ariaPressed = this.picker.ariaPressed !== "true");
    dialog.querySelector("#close").onclick = () => dialog.close();
    dialog.querySelector("#whole").onclick = () => this.frame && this.view.fit([0, 0, this.frame.width, this.frame.height]);
  }

  /** The crop shows at once, and the frame fills in round it. */
  async open(uid, sighting, crop) {
    this.frame?.close();
    Object.assign(this, { sighting, crop, frame: null });
    this.dialog.showModal();
    const [left, top, right, bottom] = sighting.box;
    this.view.show([(left + right) / 2, (top + bottom) / 2], 1.5);
    this.caption.textContent = `Loading ${sighting.frame}`;
    try {
      const response = await fetch(`api/missions/${uid}/frames/${sighting.frame_id}`);
      if (!response.ok) throw new Error(await response.text());
      const frame = await createImageBitmap(await response.blob());
      if (this.sighting !== sighting) return;
      this.frame = frame;
      this.caption.textContent = sighting.frame;
      this.view.redraw();
    } catch (error) {
      if (this.sighting === sighting) this.caption.textContent = `Only the crop is shown: ${error.message}`;
    }
  }

  /** The mean of a few pixels is free of the sensor's noise. */
  #pick(at) {
    if (this.picker.ariaPressed !== "true" || !this.frame) return;
    const [x, y] = this.view.toWorld(at).map(Math.floor);
    const pen = new OffscreenCanvas(3, 3).getContext("2d");
    pen.drawImage(this.frame, x - 1, y - 1, 3, 3, 0, 0, 3, 3);
    const { data } = pen.getImageData(0, 0, 3, 3);
    const mean = (channel) => data.filter((_, index) => index % 4 === channel).reduce((sum, level) => sum + level, 0) / 9;
    const digits = [0, 1, 2].map((channel) => Math.round(mean(channel)).toString(16).padStart(2, "0")).join("");
    this.caption.textContent = `To search for this colour, scan or fly with --colour ${digits}`;
  }

  #draw(pen) {
    if (!this.sighting) return;
    const onScreen = ([left, top, right, bottom], grownPx = 0) => [
      ...this.view.toScreen([left, top]).map((length) => length - grownPx),
      ...[right - left, bottom - top].map((length) => length * this.view.scale + 2 * grownPx),
    ];
    if (this.frame) pen.drawImage(this.frame, ...onScreen([0, 0, this.frame.width, this.frame.height]));
    else if (this.crop.naturalWidth && this.sighting.crop_box) pen.drawImage(this.crop, ...onScreen(this.sighting.crop_box));
    for (const [strokeStyle, lineWidth] of [["#000", 5], ["#ffe600", 3]]) {
      Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(...onScreen(this.sighting.box, 12));
    }
  }
}
