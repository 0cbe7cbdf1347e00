// Other pictures of the chosen alert's spot, in which a reviewer can see that it moved, or is a rock.

import { ask, byId, element } from "./dom.js";
import { spotQuery } from "./photo.js";

/** @typedef {{ uid: string, frame_id: number, frame: string, taken_s: ?number, box: [number, number, number, number], is_detected: boolean, found_by: "sighting" | "content" | "position" }} View */

/** Nothing is asked for an alert that the reviewer only passes over. */
const PAUSE_MS = 300;

export class OtherViews {
  #holder = byId("views");
  #strip = this.#holder.querySelector("div");
  /** This stands for the latest call of `show`. */
  #turn = 0;
  /** Each crop costs the server a whole frame, so they load one at a time, and no verdict waits behind them. */
  #loading = Promise.resolve();
  #watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      this.#watcher.unobserve(target);
      this.#loading = this.#loading.then(() => load(/** @type {HTMLImageElement} */ (target)));
    }
  });

  /** @param {{ open: (shown: object) => void }} photo */
  constructor(photo) {
    this.photo = photo;
  }

  clear() {
    this.#turn++;
    this.#watcher.disconnect();
    this.#strip.replaceChildren();
    this.#holder.hidden = true;
  }

  /** @param {{ uid: string, id: number }} alert */
  async show({ uid, id }) {
    const turn = ++this.#turn;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (turn !== this.#turn) return;
    /** @type {?View[]} */
    const views = await ask(`api/missions/${uid}/alerts/${id}/views`).catch(() => null);
    if (turn !== this.#turn || !views) return;
    this.clear();
    this.#strip.append(...views.map((view) => this.#tile(view)));
    this.#holder.hidden = !views.length;
  }

  /** @param {View} view */
  #tile(view) {
    const picture = element("img", { alt: "" });
    picture.dataset.src = `api/missions/${view.uid}/frames/${view.frame_id}/crop?${spotQuery(view.box)}`;
    this.#watcher.observe(picture);
    const taken = view.taken_s === null ? view.frame : new Date(1000 * view.taken_s).toISOString().slice(11, 19);
    const title = `${view.frame}, matched by ${view.found_by === "position" ? "position only, so the spot may be off centre" : "the picture"}`;
    const caption = element("small", {}, `${taken}\n${view.is_detected ? "detected" : "not detected"}`);
    return element("button", { title, onclick: () => this.photo.open({ ...view, crop: picture }) }, picture, caption);
  }
}

/** @type {(picture: HTMLImageElement) => Promise<void>} */
async function load(picture) {
  if (!picture.isConnected) return;
  picture.src = picture.dataset.src;
  await picture.decode().catch(() => (picture.alt = "No picture"));
}
