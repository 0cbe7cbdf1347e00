// Keeps the chosen alert and the filter in the address, for links, Reload and Back.

import { state } from "./state.js";

const fields = () => new URLSearchParams(location.hash.slice(1));

export const linkedKey = () => fields().get("alert");

export function keepPlace() {
  state.filter = fields().get("filter") ?? "";
  state.addEventListener("choice", () => {
    if (!state.chosen) return;
    const hash = `#alert=${state.chosen.key}${state.filter && `&filter=${state.filter}`}`;
    if (hash === location.hash) return;
    try {
      history[state.alerts.has(linkedKey()) ? "pushState" : "replaceState"](null, "", hash);
    } catch {
      // Safari refuses more than a few entries a second, which a held key would make.
    }
  });
  addEventListener("popstate", () => {
    state.filter = fields().get("filter") ?? "";
    if (state.alerts.has(linkedKey())) state.choose(state.alerts.get(linkedKey()));
  });
}
