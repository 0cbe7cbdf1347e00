// Tells the user when something that they did has failed.

import { byId, element } from "./dom.js";
import { causeOf } from "./words.js";

/** Without words, the last notice is taken away. @param {string} [words] */
export function notify(words = "") {
  byId("notice-words").textContent = words;
  byId("notice").hidden = !words;
}

/**
 * Makes a handler for a click or a form. What `act` throws is shown.
 * @param {() => unknown} act
 */
export const attempt = (act) => async (/** @type {Event} */ event) => {
  event.preventDefault();
  notify();
  try {
    await act();
  } catch (error) {
    notify(causeOf(error));
  }
};

/** @type {(words: string, act: () => unknown, className?: string) => HTMLButtonElement} */
export const actionButton = (words, act, className = "") => element("button", { type: "button", className, onclick: attempt(act) }, words);

byId("notice-close").onclick = () => notify();
