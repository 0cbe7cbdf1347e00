// A sighting in its whole frame, to pan and zoom.

import { Viewport } from "./viewport.js";

export class Photo {
  constructor(dialog) {
    Object.assign(this, { dialog, caption: dialog.querySelector("#caption") });
    this.view = new Viewport(dialog, { scales: [0.02, 12], draw: (pen) => this.#draw(pen) });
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
