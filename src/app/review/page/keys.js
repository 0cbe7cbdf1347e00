// The keyboard. While a field has the focus, keys are text and nothing else.

import { byId } from "./dom.js";
import { state } from "./state.js";

export function listenToKeys({ detail, browser, photo }) {
  const arrows = (move) => ({ arrowright: () => move(1), arrowdown: () => move(1), arrowleft: () => move(-1), arrowup: () => move(-1) });
  const reviewing = {
    ...arrows((steps) => state.move(steps)),
    c: () => state.judge("confirmed"),
    d: () => state.judge("dismissed", "not-a-person"),
    o: () => state.judge("dismissed", "one-of-ours"),
    a: () => state.judge("dismissed", "animal"),
    u: () => state.undo(),
    n: () => byId("note").focus(),
    z: () => detail.toggleZoom(),
    b: () => browser.open(),
  };
  const browsing = { ...arrows((steps) => browser.move(steps)), l: () => browser.markLookedThrough() };

  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const [key, isInField] = [event.key.toLowerCase(), target.matches("textarea, select, input")];
    if (key === "escape") {
      for (const menu of document.querySelectorAll("details")) menu.open = false;
      if (isInField) target.blur();
    }
    // No verdict is given while another picture hides the alert.
    const act = (photo.isOpen && !photo.showsChosen ? browsing : reviewing)[key];
    if (!act || isInField || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // A key that is held down must not dismiss alerts unseen.
    if (event.repeat && !key.startsWith("arrow")) return;
    if (key !== "z" && photo.showsChosen) photo.close();
    act();
  });
}
