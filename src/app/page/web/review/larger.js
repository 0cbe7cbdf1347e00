// Asks an aircraft for a larger picture of the chosen alert, and says how that goes.

import { buttonById, byId, showText } from "../core/dom.js";
import { alerts, state } from "../core/state.js";
import { send } from "../core/sync.js";

const PATIENCE_MS = 30_000;
/** @type {Map<string, { askedMs?: number, trouble?: string }>} They are by the alert's key. */
const requests = new Map();

function showOffer() {
  const [alert, live] = [alerts.chosen, state.trouble ? null : state.live];
  const isIn = (/** @type {[string, number][]} */ list = []) => list.some(([uid, id]) => uid === alert?.uid && id === alert.id);
  const [isAsked, request, isSmall] = [isIn(live?.asked_for), requests.get(alert?.key ?? ""), alert?.picture === "thumbnail"];
  showText(byId("larger"), isSmall && live?.has_radio && (isAsked ? "Asked the aircraft…" : "Ask for a larger picture"));
  buttonById("larger").disabled = isAsked;
  const isUnheard = live?.aircraft.every((aircraft) => aircraft.is_silent || aircraft.has_ended);
  const isLate = isAsked && (isUnheard || Date.now() - (request?.askedMs ?? Infinity) > PATIENCE_MS);
  const trouble = isIn(live?.refused) ? "The aircraft has no larger picture." : isLate && "No larger picture has come. The aircraft may be out of range, busy or switched off. The request stays open.";
  showText(byId("larger-trouble"), isSmall && (request?.trouble || trouble));
}

async function askForLarger() {
  if (!alerts.chosen) return;
  const { key, uid, id } = alerts.chosen;
  requests.set(key, { askedMs: Date.now() });
  await send(`api/missions/${uid}/alerts/${id}/larger`, {}).catch((error) => requests.set(key, { trouble: `The aircraft was not asked: ${error.message}` }));
  showOffer();
}

export function startLarger() {
  byId("larger").onclick = askForLarger;
  state.on(["alerts", "live", "trouble"], showOffer);
}
