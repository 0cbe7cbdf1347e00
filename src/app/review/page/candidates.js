// What the model scored too low for an alert, down to a score that the reviewer chooses.

import { ask, byId, element, percent, showText } from "./dom.js";
import { spotQuery } from "./photo.js";

export function offerCandidates(open) {
  const [field, list, words] = ["threshold", "candidates", "candidate-count"].map(byId);
  const card = (own) => {
    const src = `api/missions/${own.uid}/frames/${own.frame_id}/crop?${spotQuery(own.box)}`;
    const parts = [element("img", { loading: "lazy", alt: "No picture", src }), element("span", { textContent: `Candidate, ${percent(own.peak)}` })];
    return element("div", {}, element("button", { className: "card", onclick: () => open(own) }, ...parts));
  };
  field.onchange = async () => {
    const least = field.value;
    field.blur();
    list.replaceChildren();
    showText(words, least && "Looking…");
    if (!least) return;
    try {
      const { candidates, has_more } = await ask(`api/candidates?least=${least}`);
      if (field.value !== least) return;
      list.replaceChildren(...candidates.map(card));
      showText(words, `${has_more ? "The strongest weaker" : "Weaker"} candidates: ${candidates.length}. Open one to make it an alert.`);
      words.scrollIntoView();
    } catch (error) {
      showText(words, `No candidates: ${error.message}`);
    }
  };
}
