// Chooses a folder or a file of the computer that runs sarspot. A browser's own dialog would not give its path.

import { buttonById, byId, dialogById, element, showText } from "../core/dom.js";
import { openDialog } from "../core/navigation.js";
import { ask, query } from "../core/server.js";
import { causeOf } from "../core/words.js";

/** @import { Entry } from "../types.js" */
/** @typedef {{ here: ?Entry, parent: ?string, entries: Entry[], footage: number }} Contents */

/**
 * Gives nothing if the user cancels.
 * @param {string} title
 * @param {{ isFit?: (folder: Entry) => boolean, endings?: string[] }} wanted A folder must be fit, and a file must have one of the endings.
 * @returns {Promise<Entry | undefined>}
 */
export function pickPath(title, { isFit = () => true, endings = [] }) {
  const dialog = dialogById("picker");
  return new Promise((resolve) => {
    const take = (/** @type {Entry} */ entry) => (resolve(entry), dialog.close());
    /** @param {?string} path */
    async function open(path) {
      try {
        show(await ask(`api/folders?${query({ ...(path && { path }), endings: endings.join() })}`));
      } catch (error) {
        showText(byId("picker-facts"), causeOf(error));
      }
    }
    /** @param {Contents} contents */
    function show({ here, parent, entries, footage }) {
      const row = (/** @type {Entry} */ entry) => {
        const kind = entry.is_file ? "file" : entry.is_card ? "a camera's card" : entry.is_mission && "a mission";
        const onclick = () => (entry.is_file ? take(entry) : open(entry.path));
        return element("button", { onclick }, here ? entry.name : entry.path, " ", kind && element("span", { className: "chip" }, kind));
      };
      showText(byId("picker-path"), here?.path ?? "This computer");
      showText(byId("picker-facts"), footage > 0 && `Photos and videos here: ${footage}`);
      byId("folders").replaceChildren(...entries.map(row));
      Object.assign(buttonById("up"), { disabled: !here, onclick: () => open(parent) });
      Object.assign(buttonById("take"), { disabled: !here || !isFit(here), onclick: () => here && take(here) });
      byId("folders").querySelector("button")?.focus();
    }
    byId("picker-title").textContent = title;
    dialog.onclose = () => resolve(undefined);
    open(null).then(() => openDialog(dialog));
  });
}
