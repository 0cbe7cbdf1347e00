// The switch that lets the team's phones in.

import { byId, dialogById, element, inputById, showText } from "../core/dom.js";
import { openDialog } from "../core/navigation.js";
import { ask } from "../core/server.js";
import { causeOf } from "../core/words.js";

/** @typedef {{ port: ?number, links: { url: string, qr_code: string }[] }} Phones */

/** @param {Phones} phones */
function inWords({ port, links }) {
  if (!port) return "Only this computer can open the page.";
  if (!links.length) return "This computer is on no network. Join the team's Wi-Fi or start a hotspot, and open this again.";
  return "Join the same Wi-Fi, and scan the code with the phone's camera. Whoever has it can see and judge every alert. The traffic is not encrypted.";
}

/** @param {string} method */
async function show(method) {
  try {
    /** @type {Phones} */
    const phones = await ask("api/phones", { method });
    const figures = phones.links.map(({ url, qr_code }) => element("figure", {}, element("img", { src: qr_code, alt: "A QR code of the address" }), element("figcaption", { className: "path" }, url)));
    inputById("let-phones-in").checked = Boolean(phones.port);
    showText(byId("phones-words"), inWords(phones));
    byId("phone-links").replaceChildren(...figures);
  } catch (error) {
    showText(byId("phones-words"), causeOf(error));
  }
}

export function startPhones() {
  const letIn = inputById("let-phones-in");
  byId("show-phones").onclick = () => show("GET").then(() => openDialog(dialogById("phones")));
  letIn.onchange = () => show(letIn.checked ? "POST" : "DELETE");
}
