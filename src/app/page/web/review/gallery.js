// The list of alerts. Cards are made as they are scrolled to, so thousands of alerts cost little.

import { buttonById, byId, element, selectById, showText, showValue } from "../core/dom.js";
import { judgementInWords, lookersInWords } from "../core/judgement.js";
import { go } from "../core/navigation.js";
import { cropUrl, showPicture } from "../core/pictures.js";
import { alerts, state } from "../core/state.js";
import { percent } from "../core/words.js";

/** @import { Alert } from "../types.js" */

const CARDS_AT_A_TIME = 48;
/** A chosen alert that is further down gets its card when the list is scrolled there. */
const MOST_CARDS_AT_ONCE = 1000;
const MOST_NAMED = 3;
/** @type {Map<Alert, Card>} */
let cards = new Map();
let mostCards = CARDS_AT_A_TIME;

/** No model has scored what a reviewer added. @param {Alert} alert */
export const scoreInWords = (alert) => (alert.is_added ? "added" : percent(alert.peak));

/** On a phone the list is below the picture, which is wanted next. @param {Alert} alert */
function open(alert) {
  alerts.choose(alert);
  if (!state.isJudging) go("review");
  byId("stage").scrollIntoView({ block: "nearest" });
}

class Card {
  #picture = element("img", { alt: "" });
  #parts = ["title", "facts", "note", "lookers", "verdict"].map((className) => element("span", { className }));
  #button;

  /** @param {Alert} alert */
  constructor(alert) {
    this.#button = element("button", { className: "card", onclick: () => open(alert) }, this.#picture, element("span", {}, ...this.#parts));
    this.item = element("li", {}, this.#button);
  }

  /** @param {Alert} alert */
  fill(alert) {
    const [title, facts, note, lookers, verdict] = this.#parts;
    const isUnseen = alerts.isUnseen(alert);
    if (!state.trouble) showPicture(this.#picture, cropUrl(alert));
    showText(title, alert.title + (alert.is_new ? ", new" : ""));
    showText(facts, `${scoreInWords(alert)}, ${alert.sightings}×, ${alert.radius_m === null ? "no position" : `±${Math.ceil(alert.radius_m)} m`}`);
    showText(note, alert.note || alert.myNote);
    showText(lookers, lookersInWords(alert, alerts.others));
    showText(verdict, isUnseen ? "not seen yet" : judgementInWords(alert));
    verdict.className = `verdict chip ${isUnseen ? "unseen" : alert.verdict}`;
    this.#button.ariaCurrent = alert === alerts.chosen ? "true" : null;
  }
}

/** A card that stays is not touched, so the list keeps its place. */
function showCards() {
  const [list, chosenAt] = [byId("cards"), alerts.listed.findIndex((alert) => alert === alerts.chosen)];
  if (chosenAt < mostCards + MOST_CARDS_AT_ONCE) mostCards = Math.max(mostCards, chosenAt + 2);
  const before = cards;
  cards = new Map(alerts.listed.slice(0, mostCards).map((alert) => [alert, before.get(alert) ?? new Card(alert)]));
  for (const [alert, card] of before) if (!cards.has(alert)) card.item.remove();
  let next = list.firstChild;
  for (const [alert, card] of cards) {
    if (card.item === next) next = next.nextSibling;
    else list.insertBefore(card.item, next);
    card.fill(alert);
  }
}

function showCounts() {
  const counts = { unreviewed: 0, confirmed: 0, dismissed: 0 };
  for (const { verdict } of alerts.all.values()) counts[verdict]++;
  showText(byId("counts"), Object.entries(counts).map(([verdict, count]) => `${count} ${verdict}`).join(", "));
  const { arrivals } = alerts;
  const titles = arrivals.slice(0, MOST_NAMED).map((alert) => `#${alert.pin}`);
  showText(byId("new"), titles.length > 0 && `${arrivals.length} new: ${titles.join(", ")}${arrivals.length > MOST_NAMED ? ", …" : ""}`);
  showValue(selectById("filter"), alerts.filter);
  buttonById("sort").disabled = alerts.isInRankOrder;
}

export function startGallery() {
  const [filter, list, end] = [selectById("filter"), byId("list"), byId("end")];
  const watcher = new IntersectionObserver((sightings) => {
    if (!sightings.at(-1)?.isIntersecting || mostCards >= alerts.listed.length) return;
    mostCards += CARDS_AT_A_TIME;
    showCards();
    // On a tall screen the end may still show.
    watcher.unobserve(end);
    watcher.observe(end);
  });
  watcher.observe(end);
  filter.onchange = () => (filter.blur(), alerts.sort(filter.value));
  byId("sort").onclick = () => alerts.sort();
  byId("new").onclick = () => open(alerts.arrivals[0]);
  state.on(["alerts", "trouble"], () => (showCards(), showCounts()));
  // On a phone the whole page scrolls, and it should stay on the chosen alert's picture.
  state.on(["choice"], () => {
    if (alerts.chosen && getComputedStyle(list).overflowY === "auto") cards.get(alerts.chosen)?.item.scrollIntoView({ block: "nearest" });
  });
}
