// How well each search area was searched, in words.

import { element } from "./dom.js";

export function showAreas(holder, { areas, flights }) {
  holder.hidden = !areas.length;
  const lines = areas.map(({ words }) => element("li", { textContent: words, className: "strong" }));
  holder.querySelector("ul").replaceChildren(...lines, element("li", { textContent: flights.assumptions.join(" ") }));
}
