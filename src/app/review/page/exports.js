// The Export menu, which leaves dismissed alerts out unless it is asked for them.

import { byId, showText } from "./dom.js";
import { state } from "./state.js";

export function showExports() {
  const only = byId("only").value;
  for (const link of byId("export").querySelectorAll("a")) link.search = `only=${only}&for_excel=true`;
  const isLeftOut = ({ lat, verdict }) => lat === null && (only === "all" || verdict === "confirmed" || (only === "open" && verdict !== "dismissed"));
  const count = [...state.alerts.values()].filter(isLeftOut).length;
  showText(byId("unplaced"), count && `GPX and Cursor-on-Target leave out the alerts that have no position: ${count}. The other formats have them.`);
}
