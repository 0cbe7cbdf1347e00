// The buttons and the keys with which alerts are judged.

import { all, buttonById, byId, press } from "../core/dom.js";
import { myVerdict } from "../core/judgement.js";
import { arrows, useKeys } from "../core/keys.js";
import { go } from "../core/navigation.js";
import { attempt } from "../core/notice.js";
import { alerts, state } from "../core/state.js";
import { openBrowser } from "./browser.js";
import { showCard } from "./detail.js";
import { photo } from "./photo.js";
import { toggleZoom } from "./stage.js";

/** @import { Alert, Reason, Verdict } from "../types.js" */

/** A click this soon after one that chose another alert, and this near it, is half of a double tap. */
const DOUBLE_TAP_MS = 700;
const DOUBLE_TAP_PX = 40;

const buttons = all("[data-verdict], [data-reason]", byId("verdicts")).map((button) => ({
  button: /** @type {HTMLButtonElement} */ (button),
  verdict: /** @type {Verdict} */ (button.dataset.verdict ?? "dismissed"),
  reason: /** @type {?Reason} */ (button.dataset.reason ?? null),
}));

const KEYS = {
  ...arrows((steps) => alerts.move(steps)),
  c: () => alerts.judgeChosen("confirmed"),
  d: () => alerts.judgeChosen("dismissed", "not-a-person"),
  o: () => alerts.judgeChosen("dismissed", "one-of-ours"),
  a: () => alerts.judgeChosen("dismissed", "animal"),
  u: () => alerts.undo(),
  n: () => byId("note").focus(),
  t: showCard,
  g: () => go("sweep"),
  b: () => openBrowser(),
};

function showButtons() {
  const mine = alerts.chosen && myVerdict(alerts.chosen);
  for (const { button, verdict, reason } of buttons) {
    press(button, verdict === mine?.verdict && reason === mine.reason);
    button.disabled = !mine;
  }
  buttonById("next").disabled = !alerts.after(1);
}

function ignoreDoubleTaps() {
  /** @type {?{ event: MouseEvent, chosen: ?Alert }} */
  let last = null;
  const check = (/** @type {MouseEvent} */ event) => {
    const isSecond = last && last.chosen !== alerts.chosen && event.timeStamp - last.event.timeStamp < DOUBLE_TAP_MS;
    const isNear = last && isSecond && Math.hypot(event.clientX - last.event.clientX, event.clientY - last.event.clientY) < DOUBLE_TAP_PX;
    if (isNear && buttons.some(({ button }) => event.composedPath().includes(button))) event.stopPropagation();
    else last = { event, chosen: alerts.chosen };
  };
  addEventListener("click", check, { capture: true });
}

export function startVerdicts() {
  for (const { button, verdict, reason } of buttons) button.onclick = attempt(() => alerts.judgeChosen(verdict, reason));
  byId("undo").onclick = () => alerts.undo();
  byId("next").onclick = () => alerts.move(1);
  // A phone that has been scrolled down must show the picture that its buttons now stand for.
  byId("verdicts").onclick = () => byId("stage").scrollIntoView({ block: "nearest" });
  ignoreDoubleTaps();
  const afterClosing = Object.fromEntries(Object.entries(KEYS).map(([key, act]) => [key, () => (photo.close(), act())]));
  // No verdict is given while anything else hides the alert.
  useKeys((dialog) => state.isJudging && (!dialog || photo.showsChosen) && { ...afterClosing, z: toggleZoom });
  state.on(["alerts"], showButtons);
  showButtons();
}
