// The form for the next flight's plan. The plan is drawn on the map and offered as files.

import { element } from "./dom.js";

const FORMATS = { qgc: "QGroundControl", waypoints: "Mission Planner", kmz: "DJI", geojson: "GeoJSON" };

export class Planner {
  constructor(holder, draw) {
    const [form, outcome] = ["form", "#plan-outcome"].map((name) => holder.querySelector(name));
    form.onsubmit = async (event) => {
      event.preventDefault();
      const query = new URLSearchParams(new FormData(form));
      outcome.textContent = "Planning…";
      try {
        const response = await fetch(`api/plan/geojson?${query}`);
        if (!response.ok) throw new Error(await response.text());
        const { summary, features } = await response.json();
        outcome.replaceChildren(element("p", { textContent: summary.join(" ") }), ...features.map((own) => links(own.properties, query)));
        draw(features.map((own) => own.geometry.coordinates.map(([lon, lat]) => ({ lat, lon }))));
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
