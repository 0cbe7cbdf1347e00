// How well each segment was searched, and all that can be printed or exported.

import { all, byId, element, selectById, showChildren, showText } from "../core/dom.js";
import { attempt } from "../core/notice.js";
import { download } from "../core/server.js";
import { alerts, state } from "../core/state.js";
import { forPage, percent } from "../core/words.js";
import { showPaper } from "../review/paper.js";

const MOST_ROWS = 200;
const only = selectById("only");

/** @param {string} format */
const exportUrl = (format) => `api/export/${format}?only=${only.value}&for_excel=true`;

function showCoverage() {
  if (!state.coverage) return;
  const { areas, warnings, assumptions } = state.coverage.report;
  const rows = areas.slice(0, MOST_ROWS).map(({ name, searched_ha, area_ha, pod, pod_with_cover }) => {
    return [name, `${searched_ha.toFixed(2)} of ${area_ha.toFixed(2)} ha`, percent(pod), pod_with_cover === null ? "–" : percent(pod_with_cover)];
  });
  byId("areas").hidden = !rows.length;
  showChildren(byId("area-rows"), rows, () => rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)))));
  showChildren(byId("warnings"), warnings, () => warnings.map((words) => element("li", { className: "warn" }, forPage(words))));
  showText(byId("assumptions"), assumptions.join(" "));
}

function showUnplaced() {
  if (state.view !== "debrief") return;
  const exported = [...alerts.all.values()].filter(({ verdict }) => only.value === "all" || verdict === "confirmed" || (only.value === "open" && verdict !== "dismissed"));
  const count = exported.filter((alert) => alert.lat === null).length;
  showText(byId("unplaced"), count > 0 && `GPX and Cursor-on-Target leave out the alerts that have no position: ${count}. The other formats have them.`);
}

export function startDebrief() {
  for (const button of all("[data-format]")) button.onclick = attempt(() => download(exportUrl(button.dataset.format ?? "")));
  byId("show-debrief").onclick = () => showPaper("Debrief", exportUrl("debrief"));
  byId("show-report").onclick = () => showPaper("Report", exportUrl("html"));
  only.onchange = showUnplaced;
  state.on(["coverage"], showCoverage);
  state.on(["alerts", "view"], showUnplaced);
}
