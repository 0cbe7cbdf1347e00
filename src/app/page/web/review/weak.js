// What the model scored too low for an alert, down to a score that the reviewer chooses.

import { byId, element, selectById, showText } from "../core/dom.js";
import { showPictureInTurn, viewUrl } from "../core/pictures.js";
import { ask } from "../core/server.js";
import { causeOf, percent } from "../core/words.js";
import { photo } from "./photo.js";

/** @typedef {import("../types.js").Spot & { peak: number }} WeakDetection */

/** @param {WeakDetection} detection */
function card(detection) {
  const picture = showPictureInTurn(element("img", { alt: "" }), viewUrl(detection));
  return element("button", { className: "card", onclick: () => photo.open(detection) }, picture, `Weak, ${percent(detection.peak)}`);
}

export function startWeakDetections() {
  const [menu, list, words] = [selectById("threshold"), byId("weak"), byId("weak-count")];
  menu.onchange = async () => {
    const least = menu.value;
    menu.blur();
    list.replaceChildren();
    showText(words, least && "Looking…");
    if (!least) return;
    try {
      /** @type {{ detections: WeakDetection[], has_more: boolean }} */
      const { detections, has_more } = await ask(`api/weak-detections?least=${least}`);
      if (menu.value !== least) return;
      list.replaceChildren(...detections.map(card));
      showText(words, `${has_more ? "The strongest weak" : "Weak"} detections: ${detections.length}. Open one to make it an alert.`);
      menu.scrollIntoView();
    } catch (error) {
      showText(words, `No weak detections. ${causeOf(error)}`);
    }
  };
}
