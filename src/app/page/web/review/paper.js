// Shows a card, a debrief or a report, to be read, printed, saved or shared.

import { buttonById, byId, copy, dialogById, element } from "../core/dom.js";
import { openDialog } from "../core/navigation.js";
import { download, fetchFile } from "../core/server.js";
import { alerts } from "../core/state.js";
import { causeOf } from "../core/words.js";

const BUTTONS = ["copy-words", "share-paper", "save-paper", "print-paper"].map(buttonById);
const MOST_WAIT_MS = 3000;

/** What was just typed should be on the paper. */
async function saved() {
  const untilMs = Date.now() + MOST_WAIT_MS;
  while (alerts.saver.unsaved.length && Date.now() < untilMs) await new Promise((resolve) => setTimeout(resolve, 50));
}

/** @type {(title: string, url: string) => Promise<void>} */
export async function showPaper(title, url) {
  const [heading, [copyWords, share, save, print]] = [byId("paper-title"), BUTTONS];
  const fail = (/** @type {unknown} */ error) => (heading.textContent = causeOf(error));
  const frame = element("iframe", { title });
  for (const button of BUTTONS) button.hidden = true;
  heading.textContent = "Writing it…";
  byId("sheet").replaceChildren();
  openDialog(dialogById("paper"));
  await saved();
  frame.onload = () => {
    const sheet = frame.contentDocument;
    // A frame does not say why it is empty, so sarspot is asked for its reason.
    if (!sheet) return frame.remove(), fetchFile(url).then(() => fail("it did not load; try again"), fail);
    const words = sheet.getElementById("words")?.innerText;
    heading.textContent = title;
    [copyWords.hidden, share.hidden, save.hidden, print.hidden] = [!words, !navigator.share, false, false];
    copyWords.onclick = () => (heading.textContent = copy(`${sheet.querySelector(".where")?.textContent ?? ""}\n${words}`.trim(), copyWords) ? `${title}: copied` : "This browser will not copy.");
    share.onclick = () => fetchFile(url).then((file) => navigator.share({ title, files: [file] })).catch(fail);
    save.onclick = () => download(url).catch(fail);
    print.onclick = () => frame.contentWindow?.print();
  };
  byId("sheet").replaceChildren(Object.assign(frame, { src: url }));
}
