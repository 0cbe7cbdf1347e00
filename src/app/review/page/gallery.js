// The list of alerts. Cards are made as they are scrolled to, so thousands of alerts cost little.

import { byId, element, percent, showText } from "./dom.js";
import { judgementInWords, lookersInWords } from "./judgement.js";
import { state } from "./state.js";

const CARDS_AT_A_TIME = 48;
/** A chosen alert that is further down gets its card when the list is scrolled there. */
const MOST_CARDS_AT_ONCE = 1000;
const NO_PICTURE = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100"><text x="50" y="54" text-anchor="middle" font-family="sans-serif" font-size="11">No picture yet</text></svg>',
)}`;

export class Gallery {
  #cards = new Map();
  #mostCards = CARDS_AT_A_TIME;

  constructor(holder, choose) {
    this.holder = holder;
    this.list = holder.querySelector("ol");
    this.onChoose = choose;
    const watcher = new IntersectionObserver((sightings) => {
      if (!sightings.at(-1).isIntersecting || this.#mostCards >= state.listed.length) return;
      this.#mostCards += CARDS_AT_A_TIME;
      this.show();
      // On a tall screen the end may still show.
      watcher.unobserve(byId("end"));
      watcher.observe(byId("end"));
    });
    watcher.observe(byId("end"));
  }

  /** A card that stays is not touched, so the list keeps its place. */
  show() {
    const chosenAt = state.listed.indexOf(state.chosen);
    if (chosenAt < this.#mostCards + MOST_CARDS_AT_ONCE) this.#mostCards = Math.max(this.#mostCards, chosenAt + 2);
    const cards = new Map(state.listed.slice(0, this.#mostCards).map((alert) => [alert, this.#cards.get(alert) ?? this.#card(alert)]));
    for (const [alert, card] of this.#cards) if (!cards.has(alert)) card.remove();
    let next = this.list.firstChild;
    for (const [alert, card] of cards) {
      if (card === next) next = next.nextSibling;
      else this.list.insertBefore(card, next);
      fill(card.firstChild, alert);
    }
    this.#cards = cards;
  }

  /** On a phone the whole page scrolls, and it should stay on the chosen alert's picture. */
  scrollToChosen() {
    if (this.holder.scrollHeight > this.holder.clientHeight) this.#cards.get(state.chosen)?.scrollIntoView({ block: "nearest" });
  }

  #card(alert) {
    const parts = ["title", "facts", "note", "lookers", "verdict"].map((className) => element("span", { className }));
    const picture = element("img", { loading: "lazy", alt: "" });
    return element("li", {}, element("button", { className: "card", onclick: () => this.onChoose(alert) }, picture, ...parts));
  }
}

function fill(card, alert) {
  const [picture, title, facts, note, lookers, band] = card.children;
  if (picture.getAttribute("src") !== cropUrl(alert)) picture.src = cropUrl(alert);
  showText(title, alert.title + (alert.is_new ? ", new" : ""));
  showText(facts, `${percent(alert.peak)}, ${alert.sightings}×, ${alert.lat === null ? "no position" : `±${Math.ceil(alert.radius_m)} m`}`);
  showText(note, alert.note || alert.myNote);
  showText(lookers, lookersInWords(alert, state.others));
  showText(band, state.isUnseen(alert) ? "not seen yet" : judgementInWords(alert));
  band.className = `verdict ${state.isUnseen(alert) ? "unseen" : alert.verdict}`;
  card.ariaCurrent = alert === state.chosen || null;
}

/** Over the radio a picture comes after its alert, first as a preview, and may be followed by a larger one. */
export function cropUrl({ uid, sighting_id, picture, picture_encounter, has_preview }, sightingId = sighting_id) {
  return picture === "awaited" && !has_preview ? NO_PICTURE : `api/missions/${uid}/crops/${sightingId}${picture ? `?${picture_encounter}-${picture}` : ""}`;
}
