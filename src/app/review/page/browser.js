// Goes through the searched pictures by time: all of them, or those that show one spot.

import { ask, byId, showText } from "./dom.js";
import { reviewer } from "./reviewer.js";
import { state } from "./state.js";

export class Browser {
  #frames = [];
  #index = 0;

  constructor(photo) {
    this.photo = photo;
    byId("earlier").onclick = () => this.move(-1);
    byId("later").onclick = () => this.move(1);
    byId("looked").onclick = () => this.markLookedThrough();
    byId("moment").onchange = (event) => (event.target.blur(), this.#show(event.target.valueAsNumber));
  }

  /** It starts at the first picture that nobody has looked through. */
  async open(spot) {
    this.photo.openEmpty("Loading the list of pictures");
    try {
      this.#frames = (await ask("api/frames")).filter(({ seen }) => !spot || (seen && holds(seen, spot)));
    } catch (error) {
      return this.photo.openEmpty(`No pictures: ${error.message}`);
    }
    if (!this.#frames.length) return this.photo.openEmpty(spot ? "No picture shows this spot." : "There are no whole pictures here. A flight's are on the aircraft.");
    this.#show(Math.max(0, this.#frames.findIndex((frame) => frame.looked_through_by === null)));
  }

  get #isOpen() {
    return this.photo.isOpen && !byId("browsing").hidden;
  }

  move(steps) {
    if (this.#isOpen && this.#frames[this.#index + steps]) this.#show(this.#index + steps);
  }

  /** A picture that has not come yet cannot have been looked through. */
  markLookedThrough() {
    if (!this.#isOpen || !this.photo.frame) return;
    const frame = this.#frames[this.#index];
    state.saver.add({ url: `api/missions/${frame.uid}/frames/${frame.id}/look`, title: frame.name, body: { reviewer: reviewer.sign() } });
    frame.looked_through_by = reviewer.signature.name;
    this.#show(Math.min(this.#index + 1, this.#frames.length - 1));
  }

  #show(index) {
    const [frames, { uid, id, name, taken_s, looked_through_by }] = [this.#frames, this.#frames[(this.#index = index)]];
    const taken = taken_s === null ? "" : `, ${new Date(1000 * taken_s).toISOString().slice(0, 19).replace("T", " ")}`;
    this.photo.open({ uid, frame_id: id, frame: name + taken });
    byId("browsing").hidden = false;
    Object.assign(byId("moment"), { max: frames.length - 1, value: index });
    const [looked, done] = [looked_through_by === null ? "not looked through" : `looked through by ${looked_through_by}`, frames.filter((frame) => frame.looked_through_by !== null)];
    showText(byId("progress"), `Picture ${index + 1} of ${frames.length}, ${looked}. Done: ${done.length}.`);
  }
}

/** A ray from a spot inside an outline crosses it an odd number of times. */
function holds(outline, spot) {
  const points = outline.map(({ lat, lon }) => [((((lon - spot.lon) % 360) + 540) % 360) - 180, lat - spot.lat]);
  const crosses = ([x, y], index, all, [lastX, lastY] = all.at(index - 1)) => y > 0 !== lastY > 0 && x - (y * (lastX - x)) / (lastY - y) > 0;
  return points.filter(crosses).length % 2 === 1;
}
