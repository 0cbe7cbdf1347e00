// The form for the next flight's plan. The plan is drawn on the map and offered as files.

import { element } from "./dom.js";

const FORMATS = { qgc: "QGroundControl", waypoints: "Mission Planner", kmz: "DJI", geojson: "GeoJSON" };
const NO_TERRAIN =
  "Is the whole area level with the take-off point? If so, tick that box and draw the plan again. If not, a route could run into a hill, so search with an elevation model first.";

export class Planner {
  constructor(holder, draw) {
    const [form, outcome] = ["form", "#plan-outcome"].map((name) => holder.querySelector(name));
    // The links must not outlive the answers that they were made for.
    form.oninput = () => outcome.replaceChildren();
    form.onsubmit = async (event) => {
      event.preventDefault();
      const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
      outcome.textContent = "Planning…";
      try {
        const response = await fetch(`api/plan/geojson?${query}`);
        if (!response.ok) throw new Error(await response.text());
        const { summary, features, is_flyable } = await response.json();
        const files = is_flyable ? features.map((flight) => links(flight.properties, query)) : [element("p", { className: "strong", textContent: NO_TERRAIN })];
        outcome.replaceChildren(...summary.map((textContent) => element("p", { textContent })), ...files);
        outcome.scrollIntoView({ block: "nearest" });
        draw(features.map((flight) => flight.geometry.coordinates.map(([lon, lat]) => ({ lat, lon }))));
      } catch (error) {
        outcome.textContent = `No plan: ${error.message}`;
        draw([]);
      }
    };
  }
}

function links({ title, flight }, query) {
  const line = element("p", { textContent: `${title}:` });
  for (const [format, textContent] of Object.entries(FORMATS)) {
    line.append(" ", element("a", { textContent, href: `api/plan/${format}?${query}&flight=${flight}` }));
  }
  return line;
}
