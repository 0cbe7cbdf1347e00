// What is known and said of the chosen alert: its position, the note, and who was sent to it.

import { buttonById, byId, copy, imageById, inputById, selectById, showText, showValue, textAreaById } from "../core/dom.js";
import { disputeInWords, historyInWords, judgementInWords, lookersInWords, myVerdict } from "../core/judgement.js";
import { cropUrl, showPicture } from "../core/pictures.js";
import { alerts, state } from "../core/state.js";
import { forPage } from "../core/words.js";
import { showPaper } from "./paper.js";

/** @import { Alert, FieldState } from "../types.js" */

/** @type {?Alert} */
let shown = null;

/** @param {Alert} alert */
function encountersInWords({ verdict, is_reopened, encounters, picture, picture_encounter, has_preview }) {
  if (has_preview) return "This is a rough preview. Wait for the sharp picture before you dismiss it.";
  if (picture_encounter && picture_encounter < encounters && verdict !== "confirmed") return "Found again since this picture. A new one is on its way.";
  if (is_reopened && verdict === "unreviewed") return "Found again since it was dismissed. This may be someone else.";
  return encounters > 1 && !picture ? `Encounters: ${encounters}. Look at each view before you dismiss it.` : "";
}

/** @param {Alert} alert */
function showDismissedBefore({ dismissed_before: before }) {
  byId("before").hidden = !before;
  if (!before) return;
  showPicture(imageById("before-picture"), cropUrl(before));
  showText(byId("before-words"), `${before.title}: dismissed. ${before.note}`);
}

function showChosen() {
  const [alert, isOther] = [alerts.chosen, alerts.chosen !== shown];
  shown = alert;
  byId("facts").classList.toggle("has-alert", Boolean(alert));
  showText(byId("title"), alert ? `${alert.title}, rank ${alert.rank}: ${judgementInWords(alert)}` : "No alert is chosen");
  // What was copied must not pass for the position that is shown now.
  if (isOther || alert?.position !== byId("copy-position").textContent) byId("copied").textContent = "";
  if (!alert) return;
  byId("position").hidden = !alert.position;
  showText(byId("copy-position"), alert.position);
  showText(byId("radius"), `within ${Math.ceil(alert.radius_m ?? 0)} m`);
  showText(byId("position-note"), forPage(alert.position_note));
  showText(byId("remarks"), alert.remarks);
  showText(byId("encounters"), encountersInWords(alert));
  showText(byId("dispute"), disputeInWords(alert));
  showText(byId("history"), historyInWords(alert));
  showText(byId("lookers"), lookersInWords(alert, alerts.others));
  showDismissedBefore(alert);
  buttonById("withdraw").disabled = myVerdict(alert).verdict === "unreviewed";
  selectById("field-state").value = alert.field_state;
  for (const [input, value] of /** @type {const} */ ([[textAreaById("note"), alert.myNote], [inputById("team"), alert.team]])) {
    if (isOther) input.value = value;
    else showValue(input, value);
  }
}

export function showCard() {
  const alert = alerts.chosen;
  if (alert) showPaper(`Card for ${alert.title}`, `api/missions/${alert.uid}/alerts/${alert.id}/card`);
}

export function startDetail() {
  const [note, team, fieldState, position] = [textAreaById("note"), inputById("team"), selectById("field-state"), byId("copy-position")];
  note.oninput = () => alerts.annotate({ note: note.value });
  team.onchange = () => {
    const isSent = team.value.trim() && alerts.chosen?.field_state === "none";
    alerts.annotate({ team: team.value.trim(), ...(isSent && { field_state: "team-sent" }) });
  };
  team.onkeydown = (event) => void (event.key === "Enter" && team.blur());
  // With the focus left in the menu, the next key would choose from it.
  fieldState.onchange = () => (fieldState.blur(), alerts.annotate({ field_state: /** @type {FieldState} */ (fieldState.value) }));
  position.onclick = () => (byId("copied").textContent = copy(position.textContent ?? "", position) ? "Copied" : "This browser will not copy");
  byId("withdraw").onclick = () => alerts.judgeChosen("unreviewed");
  byId("show-card").onclick = showCard;
  state.on(["alerts"], showChosen);
  showChosen();
}
