// Chooses a folder of this computer. A browser's own dialog would not give its path.

import { ask, byId, element } from "./dom.js";

const dialog = byId("picker");

/** Gives the folder, or nothing if the user cancels. Only one that `isFit` can be chosen. */
export function pickFolder(isFit) {
  return new Promise((resolve) => {
    async function open(path) {
      try {
        show(await ask(`api/folders?${new URLSearchParams(path ? { path } : {})}`));
      } catch (error) {
        byId("picker-facts").textContent = error.message;
      }
    }
    function show({ here, parent, folders, footage }) {
      dialog.querySelector("h2").textContent = here?.path ?? "This computer";
      byId("picker-facts").textContent = footage ? `Photos and videos here: ${footage}` : "";
      const note = (folder) => (folder.is_card ? " (a camera's card)" : folder.is_mission ? " (a mission)" : "");
      const button = (folder) => element("button", { onclick: () => open(folder.path) }, (here ? folder.name : folder.path) + note(folder));
      byId("folders").replaceChildren(...folders.map(button));
      Object.assign(byId("up"), { disabled: !here, onclick: () => open(parent) });
      Object.assign(byId("take"), { disabled: !here || !isFit(here), onclick: () => (resolve(here), dialog.close()) });
    }
    dialog.onclose = () => resolve();
    byId("cancel").onclick = () => dialog.close();
    open().then(() => dialog.showModal());
  });
}
