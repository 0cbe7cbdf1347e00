// What can be asked of an aircraft over the radio: its own check, and the clothing colours that it searches for.

import { buttonById, byId, dialogById, element, field, formById, imageById, selectById, showChildren, showChoices, showText } from "../core/dom.js";
import { openDialog } from "../core/navigation.js";
import { ask } from "../core/server.js";
import { state } from "../core/state.js";
import { ago, causeOf } from "../core/words.js";

/** @import { Aircraft } from "../types.js" */

const GRADES = { good: ["good", "OK"], doubtful: ["warn", "WARN"], failed: ["bad", "FAIL"] };
const form = formById("onboard-colours");
const menu = selectById("onboard-system");

/** @param {string} what @param {object} body */
async function send(what, body) {
  try {
    await ask(`api/aircraft/${menu.value}/${what}`, { body });
    showText(byId("onboard-trouble"));
  } catch (error) {
    showText(byId("onboard-trouble"), causeOf(error));
  }
}

/** A colour is called in use only once the aircraft says so. @param {Aircraft} aircraft */
function showColours({ colours, colour_wishes, is_silent, heard_s_ago }) {
  form.hidden = !colours;
  if (!colours) return;
  const isGoing = (/** @type {string} */ name) => colour_wishes.some((wish) => wish.name === name);
  const rows = [
    ...colours.fixed.map((name) => ({ name, words: "In use, from its config", button: "" })),
    ...colours.added.map((name) => (isGoing(name) ? { name, words: "In use, until the aircraft hears", button: "Keep" } : { name, words: "In use", button: "Remove" })),
    ...colour_wishes.filter((wish) => wish.is_wanted).map(({ name }) => ({ name, words: "NOT YET in use. It is being sent", button: "Cancel" })),
  ];
  const row = (/** @type {typeof rows[0]} */ { name, words, button }) => {
    const onclick = () => send("colours", { name, is_wanted: button === "Keep" });
    return element("li", {}, element("div", { className: "what" }, element("b", {}, name), element("span", {}, words)), button && element("button", { type: "button", onclick }, button));
  };
  showChildren(byId("onboard-colour-rows"), rows, () => rows.map(row));
  const words = [
    is_silent && `This is as it was ${ago(heard_s_ago)}.`,
    colours.is_thermal ? "Its camera is thermal, and sees NO COLOURS." : "A small patch of a colour raises an alert. The search for people goes on as before.",
  ];
  showText(byId("onboard-colour-words"), words.filter(Boolean).join(" "));
}

/** @param {Aircraft} aircraft */
function showCheck({ check, awaits_check, is_silent }) {
  const [picture, findings] = [imageById("check-picture"), check?.findings ?? []];
  const verdict = findings.some(({ grade }) => grade === "failed") ? "NOT READY" : "READY";
  const words = [check ? `It was ${verdict} ${ago(check.age_s)}.` : "None has come yet.", awaits_check && !is_silent && "A new check is on its way."];
  showText(byId("check-words"), words.filter(Boolean).join(" "));
  const source = check?.jpeg_base64 ? `data:image/jpeg;base64,${check.jpeg_base64}` : "";
  if (source && picture.src !== source) picture.src = source;
  picture.hidden = !source;
  showChildren(byId("check-findings"), findings, () =>
    findings.map(({ part, grade, words }) => element("li", { className: GRADES[grade][0] }, element("b", {}, part), element("b", {}, GRADES[grade][1]), element("span", {}, words.replaceAll("`", "")))),
  );
  buttonById("check-again").disabled = awaits_check || is_silent;
}

function show() {
  // What was last heard must not pass for how things are.
  const all = (state.trouble ? [] : (state.live?.aircraft ?? [])).filter((aircraft) => aircraft.colours || aircraft.check);
  byId("show-onboard").hidden = !all.length;
  if (!all.length) return dialogById("onboard").close();
  showChoices(menu, all.map(({ system }) => [String(system), String(system)]));
  menu.hidden = all.length < 2;
  const aircraft = all.find(({ system }) => String(system) === menu.value) ?? all[0];
  showText(byId("onboard-title"), `Aircraft ${aircraft.system}`);
  const named = (state.mission?.colours ?? []).filter((name) => name !== "any");
  if (named.length) showChoices(field(form, "colour"), [...named.map((name) => [name, name]), ["other", "Another colour"]]);
  byId("onboard-other").hidden = field(form, "colour").value !== "other";
  showColours(aircraft);
  showCheck(aircraft);
}

export function startOnboard() {
  byId("show-onboard").onclick = () => openDialog(dialogById("onboard"));
  byId("check-again").onclick = () => send("check", {});
  menu.onchange = form.onchange = show;
  form.onsubmit = (event) => {
    event.preventDefault();
    const { value } = field(form, "colour");
    return send("colours", { name: value === "other" ? field(form, "other").value : value, is_wanted: true });
  };
  state.on(["live", "trouble", "mission"], show);
}
