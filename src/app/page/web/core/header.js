// The top of the page: the mission's name, the reviewer's, the theme, and what could not be saved.

import { byId, inputById, press, showText } from "./dom.js";
import { changeInWords } from "./judgement.js";
import { reviewer } from "./reviewer.js";
import { alerts, state } from "./state.js";
import { kept } from "./storage.js";
import { forPage } from "./words.js";

const MOST_NAMED = 3;
let wasFailing = false;

function showNames() {
  const names = state.mission?.names.join(", ");
  document.title = byId("names").textContent = names || "sarspot";
  document.body.classList.toggle("has-mission", Boolean(names));
}

function showRights() {
  const { isOperator, hasHome } = state.rights;
  document.body.classList.toggle("operator", isOperator);
  byId("go-home").hidden = !(isOperator && hasHome);
}

function showSaving() {
  const { unsaved, changes } = alerts.saver;
  const failed = unsaved.filter((change) => change.trouble);
  const named = failed.slice(0, MOST_NAMED).map(({ title, body, trouble }) => `${title}, ${body.serial ? changeInWords(body) : "looked through"}: ${trouble}.`);
  if (changes.length || wasFailing) byId("saved").textContent = failed.length ? "NOT SAVED" : unsaved.length ? "Saving" : changes.length ? "Saved" : "";
  wasFailing = failed.length > 0;
  const trouble = failed.length ? `NOT SAVED (${unsaved.length}). ${named.join(" ")} This device keeps them, and keeps trying.` : state.trouble && forPage(state.trouble);
  showText(byId("trouble-words"), trouble);
  byId("trouble").hidden = !trouble;
  byId("give-up").hidden = !failed.some((change) => change.isRefused);
}

function giveUp() {
  const refused = alerts.saver.unsaved.filter((change) => change.isRefused).map((change) => change.url);
  alerts.forget(alerts.saver.unsaved.filter((change) => refused.includes(change.url)));
}

function startTheme() {
  const theme = kept(localStorage, "is dark", matchMedia("(prefers-color-scheme: dark)").matches);
  state.on(["isDark"], () => {
    document.documentElement.dataset.theme = state.isDark ? "dark" : "light";
    press(byId("theme"), state.isDark);
  });
  byId("theme").onclick = () => {
    state.set({ isDark: (theme.value = !state.isDark) });
    theme.keep();
  };
  state.set({ isDark: theme.value });
}

export function startHeader() {
  const name = inputById("name");
  Object.assign(name, { value: reviewer.name, oninput: () => alerts.rename(name.value) });
  byId("give-up").onclick = giveUp;
  state.on(["mission"], showNames);
  state.on(["rights"], showRights);
  state.on(["saving", "trouble"], showSaving);
  startTheme();
}
