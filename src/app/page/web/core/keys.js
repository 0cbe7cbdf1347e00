// The keyboard. While a field has the focus, keys are text and nothing else.

import { openedDialog } from "./navigation.js";
import { attempt } from "./notice.js";

/** @typedef {Record<string, (() => unknown) | undefined>} Keys */

/** @type {((dialog: ?Element) => Keys | false)[]} */
const users = [];

/** `keysNow` gives the keys that mean something as things stand, by their names in lower case. @param {(typeof users)[number]} keysNow */
export function useKeys(keysNow) {
  users.push(keysNow);
}

/** @type {(move: (steps: number) => void) => Keys} */
export const arrows = (move) => ({ arrowright: () => move(1), arrowdown: () => move(1), arrowleft: () => move(-1), arrowup: () => move(-1) });

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const [key, isInField] = [event.key?.toLowerCase(), target.matches("textarea, select, input")];
  if (key === "escape" && isInField && !openedDialog()) return target.blur();
  const act = users.map((keysNow) => (keysNow(openedDialog()) || {})[key]).find(Boolean);
  if (!act || isInField || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  // A key that is held down must not dismiss alerts unseen.
  attempt(() => (!event.repeat || key.startsWith("arrow")) && act())(event);
});
