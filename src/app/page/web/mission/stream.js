// While a stream is watched: the frame that was searched last, with its boxes.

import { byId, canvasById, element, showChildren } from "../core/dom.js";
import { request } from "../core/server.js";
import { state } from "../core/state.js";
import { hurry } from "../core/sync.js";
import { penOf } from "../core/viewport.js";

/** @typedef {{ box: import("../types.js").Box, is_alert: boolean }} LiveBox Its edges are shares of the picture's sides. */

const POLL_MS = 80;
const TIMEOUT_MS = 3000;
let [shownNumber, alertCount, isPolling] = [0, 0, false];

/** @type {(picture: ImageBitmap, boxes: LiveBox[]) => void} */
function draw(picture, boxes) {
  const [canvas, { width, height }] = [canvasById("stream-canvas"), picture];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const [pen, unit] = [penOf(canvas), Math.max(width, height) / 300];
  pen.drawImage(picture, 0, 0);
  for (const { box: [left, top, right, bottom], is_alert } of boxes) {
    for (const [strokeStyle, share] of Object.entries(is_alert ? { "#000": 1.8, "#ffe600": 1 } : { "#999": 0.5 })) {
      Object.assign(pen, { strokeStyle, lineWidth: share * unit });
      // The box stands off, so that it hides none of the person.
      pen.strokeRect(left * width - 2 * unit, top * height - 2 * unit, (right - left) * width + 4 * unit, (bottom - top) * height + 4 * unit);
    }
  }
}

async function fetchNewest() {
  const response = await request(`api/picture?shown=${shownNumber}`, { timeoutMs: TIMEOUT_MS });
  if (response.status !== 200) return;
  /** @type {{ number: number, boxes: LiveBox[] }} */
  const { number, boxes } = JSON.parse(response.headers.get("sarspot-facts") ?? "");
  const [picture, count] = [await createImageBitmap(await response.blob()), boxes.filter((box) => box.is_alert).length];
  draw(picture, boxes);
  picture.close();
  if (count > alertCount) hurry();
  [shownNumber, alertCount] = [number, count];
}

async function poll() {
  if (isPolling) return;
  isPolling = true;
  while (state.view === "live" && state.live?.stream) {
    // The status line says when sarspot does not answer.
    if (!document.hidden) await fetchNewest().catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  isPolling = false;
}

/** An old picture must not pass for a live one. */
function showStream() {
  const stream = state.trouble ? undefined : state.live?.stream;
  const addresses = stream?.addresses ?? [];
  byId("live-tab").hidden = !state.live?.stream && state.view !== "live";
  byId("stopped").hidden = Boolean(stream?.is_running);
  const advice = () => addresses.length > 0 && element("p", {}, "In the controller's app, stream by RTMP to:");
  showChildren(byId("addresses"), addresses, () => [advice(), ...addresses.map((address) => element("code", {}, address))]);
  poll();
}

export function startStream() {
  state.on(["live", "trouble", "view"], showStream);
}
