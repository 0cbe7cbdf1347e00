// The list of missions, for `sarspot start`.

import { all, buttonById, byId, element, field, formById } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { actionButton, attempt, notify } from "../core/notice.js";
import { ask } from "../core/server.js";
import { alerts, state } from "../core/state.js";
import { endSync, send } from "../core/sync.js";
import { causeOf, clockText, count } from "../core/words.js";
import { stateChip } from "./flights.js";
import { pickPath } from "./picker.js";

/** @import { Home, View } from "../types.js" */

let hasDroppedCard = false;

/** @type {(opening: { new: string } | { folders: string[] }, view: View) => Promise<void>} */
async function open(opening, view) {
  await send("api/home", opening);
  // The other mission's alerts are no arrivals.
  alerts.hasLoaded = false;
  state.set({ routes: [] });
  go(hasDroppedCard ? "search" : view);
}

/** @param {Home["missions"][number]} mission */
function row({ name, path, summary }) {
  const flown = summary?.last_flown_s ? `${count(summary.flights, "flight")}, the last on ${clockText(summary.last_flown_s).slice(0, 10)}` : "No flight yet";
  const what = element("span", { className: "what" }, element("b", {}, name), element("span", { className: "hint" }, summary ? flown : "It cannot be read"));
  const isUnfinished = summary?.state === "unfinished";
  const button = actionButton(isUnfinished ? "Continue" : "Open", () => open({ folders: [path] }, isUnfinished ? "search" : summary?.flights ? "review" : "prepare"), isUnfinished ? "primary" : "");
  button.ariaLabel = `${button.textContent} ${name}`;
  return element("li", {}, element("input", { type: "checkbox", value: path, ariaLabel: `Tick ${name}` }), what, summary?.state && stateChip(summary.state), button);
}

const ticked = () => all(":checked", byId("missions")).map((box) => /** @type {HTMLInputElement} */ (box).value);

async function showMissions() {
  /** @type {Home} */
  const { folder, missions, dropped } = await ask("api/home");
  hasDroppedCard = dropped.length > 0;
  byId("missions").replaceChildren(...missions.map(row));
  byId("missions-folder").textContent = `${missions.length ? "" : "There are none yet. "}Missions are kept in ${folder}`;
  buttonById("open-ticked").disabled = true;
}

async function quit() {
  await ask("api/quit", { method: "POST" });
  endSync();
  byId("home").replaceChildren(element("h2", {}, "sarspot has stopped. You can close this tab."));
  for (const part of all("header button")) part.hidden = true;
}

export function startHome() {
  const [making, earlier] = [formById("new-mission"), formById("earlier-missions")];
  field(making, "name").value = `Search ${clockText(Date.now() / 1000 - 60 * new Date().getTimezoneOffset()).slice(0, 10)}`;
  making.onsubmit = attempt(() => open({ new: field(making, "name").value }, "prepare"));
  earlier.onchange = () => (buttonById("open-ticked").disabled = !ticked().length);
  earlier.onsubmit = attempt(() => open({ folders: ticked() }, "review"));
  byId("find-mission").onclick = attempt(async () => {
    const folder = await pickPath("Choose a mission", { isFit: (entry) => entry.is_mission });
    if (folder) await open({ folders: [folder.path] }, "review");
  });
  byId("quit").onclick = attempt(quit);
  state.on(["view"], () => state.view === "home" && showMissions().catch((error) => notify(causeOf(error))));
}
