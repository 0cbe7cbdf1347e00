// Keeps the view, the chosen alert and the filter in the address, for links, Reload and Back. Back also closes a dialog.

import { all, byId } from "./dom.js";
import { alerts, state } from "./state.js";

/** @import { View } from "../types.js" */

const VIEWS = ["home", "prepare", "plan", "search", "live", "review", "map", "sweep", "debrief"];
const DIALOG = "dialog";
const fields = () => new URLSearchParams(location.hash.slice(1));
/** @type {() => View | undefined} */
const linkedView = () => /** @type {View | undefined} */ (VIEWS.find((view) => view === fields().get("view")));
/** Nobody has asked for a view, so the page may still choose the one that suits the mission. */
let isViewOpen = !location.hash;

export const linkedKey = () => fields().get("alert");

/** @param {View} view */
export function go(view) {
  isViewOpen = false;
  if (view === state.view) return;
  const wasJudging = state.isJudging;
  state.set({ view, picking: null });
  if (state.isJudging && !wasJudging && alerts.hasLoaded) alerts.begin();
}

/** @param {View} view */
export function suggest(view) {
  if (isViewOpen) go(view);
}

/** @param {HTMLDialogElement} dialog */
export function openDialog(dialog) {
  if (dialog.open) return;
  dialog.showModal();
  if (history.state !== DIALOG) history.pushState(DIALOG, "");
}

export const openedDialog = () => document.querySelector("dialog[open]");

function writeAddress() {
  const parts = { view: state.view !== "review" && state.view, alert: alerts.chosen?.key ?? (!alerts.hasLoaded && linkedKey()), filter: alerts.filter };
  const hash = `#${Object.entries(parts).flatMap(([name, value]) => (value ? `${name}=${value}` : [])).join("&")}`;
  if (hash === (location.hash || "#")) return;
  const isStep = alerts.all.has(linkedKey() ?? "") || (location.hash !== "" && (linkedView() ?? "review") !== state.view);
  try {
    // The entry of a dialog that has been closed is used again.
    if (history.state === DIALOG) history.replaceState(openedDialog() && DIALOG, "", hash);
    else history[isStep ? "pushState" : "replaceState"](null, "", hash);
  } catch {
    // Safari refuses more than a few entries a second, which a held key would make.
  }
}

function showView() {
  document.body.dataset.view = state.view;
  for (const panel of all(".panel")) panel.hidden = panel.id !== state.view;
  for (const tab of all("button", byId("tabs"))) tab.ariaCurrent = tab.dataset.go === (state.view === "sweep" ? "review" : state.view) ? "page" : null;
  document.querySelector("main")?.scrollTo(0, 0);
}

export function startNavigation() {
  alerts.filter = fields().get("filter") ?? "";
  state.on(["view"], showView);
  state.set({ view: linkedView() ?? "review" });
  state.on(["view", "choice"], writeAddress);
  for (const button of all("[data-go]")) button.onclick = () => go(/** @type {View} */ (button.dataset.go));
  for (const button of all("[data-close]")) button.onclick = () => button.closest("dialog")?.close();
  addEventListener("popstate", () => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const [view, alert] = [linkedView() ?? "review", alerts.all.get(linkedKey() ?? "")];
    // Everything is set before anything is told, or a step that is half made would be written down.
    Object.assign(alerts, { filter: fields().get("filter") ?? "", chosen: alert ?? alerts.chosen });
    if (view !== state.view) state.set({ view, picking: null });
    if (alert) alerts.choose(alert);
  });
}
