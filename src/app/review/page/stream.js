// While `sarspot watch` serves the page: the frame that was searched last, with its boxes.

import { byId, element } from "./dom.js";

const POLL_MS = 80;
const TIMEOUT_MS = 3000;

export class StreamPicture {
  #isStarted = false;
  #alertCount = 0;
  #addresses = "";

  /** `onMoreAlerts` is called when a frame has more alerts than the one before. */
  constructor(onMoreAlerts) {
    this.onMoreAlerts = onMoreAlerts;
    byId("show-map").onclick = () => document.body.classList.remove("streaming");
    byId("show-stream").onclick = () => document.body.classList.add("streaming");
  }

  /** Without a view, sarspot does not answer. An old picture must not pass for a live one. */
  show(view) {
    if (view && !this.#isStarted) this.#start();
    byId("stopped").hidden = Boolean(view?.is_running);
    const addresses = view?.addresses ?? [];
    if (String(addresses) === this.#addresses) return;
    this.#addresses = String(addresses);
    const advice = addresses.length ? [element("p", {}, "In the controller's app, stream by RTMP to:")] : [];
    byId("addresses").replaceChildren(...advice, ...addresses.map((address) => element("code", {}, address)));
  }

  async #start() {
    this.#isStarted = true;
    byId("show-stream").hidden = false;
    document.body.classList.add("streaming");
    for (let shown = 0; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
      if (document.hidden || !document.body.classList.contains("streaming")) continue;
      // The status line says when sarspot does not answer.
      shown = await this.#fetch(shown).catch(() => shown);
    }
  }

  async #fetch(shown) {
    const response = await fetch(`api/picture?shown=${shown}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.status !== 200) return shown;
    const { number, boxes } = JSON.parse(response.headers.get("sarspot-frame"));
    const picture = await createImageBitmap(await response.blob());
    draw(byId("stream").querySelector("canvas"), picture, boxes);
    picture.close();
    const count = boxes.filter((box) => box.is_alert).length;
    if (count > this.#alertCount) this.onMoreAlerts();
    this.#alertCount = count;
    return number;
  }
}

function draw(canvas, picture, boxes) {
  const { width, height } = picture;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const [pen, unit] = [canvas.getContext("2d"), Math.max(width, height) / 300];
  pen.drawImage(picture, 0, 0);
  for (const { box: [left, top, right, bottom], is_alert } of boxes) {
    // The box stands off, so that it hides none of the person.
    const edges = [left * width - 2 * unit, top * height - 2 * unit, (right - left) * width + 4 * unit, (bottom - top) * height + 4 * unit];
    for (const [strokeStyle, share] of Object.entries(is_alert ? { "#000": 1.8, "#ffe600": 1 } : { "#999": 0.5 })) {
      Object.assign(pen, { strokeStyle, lineWidth: share * unit }).strokeRect(...edges);
    }
  }
}
