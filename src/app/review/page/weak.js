// What the model scored too low for an alert, down to a score that the reviewer chooses.

import { ask, byId, element, percent, showText } from "./dom.js";
import { spotQuery } from "./photo.js";

/** @typedef {{ uid: string, frame_id: number, box: [number, number, number, number], peak: number }} WeakDetection */

/** @param {(detection: WeakDetection) => void} open */
export function offerWeakDetections(open) {
  const [field, list, words] = ["threshold", "weak", "weak-count"].map(byId);
  const card = (/** @type {WeakDetection} */ detection) => {
    const src = `api/missions/${detection.uid}/frames/${detection.frame_id}/crop?${spotQuery(detection.box)}`;
    const parts = [element("img", { loading: "lazy", alt: "No picture", src }), element("span", { textContent: `Weak, ${percent(detection.peak)}` })];
    return element("div", {}, element("button", { className: "card", onclick: () => open(detection) }, ...parts));
  };
  field.onchange = async () => {
    const least = field.value;
    field.blur();
    list.replaceChildren();
    showText(words, least && "Looking…");
    if (!least) return;
    try {
      const { detections, has_more } = await ask(`api/weak-detections?least=${least}`);
      if (field.value !== least) return;
      list.replaceChildren(...detections.map(card));
      showText(words, `${has_more ? "The strongest weak" : "Weak"} detections: ${detections.length}. Open one to make it an alert.`);
      words.scrollIntoView();
    } catch (error) {
      showText(words, `No weak detections: ${error.message}`);
    }
  };
}
