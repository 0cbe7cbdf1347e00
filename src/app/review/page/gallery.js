// The ranked list. Cards are made as they are scrolled to, so thousands of alerts cost little.

const CARDS_AT_A_TIME = 48;
const NO_PICTURE = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100"><text x="50" y="54" text-anchor="middle" font-family="sans-serif" font-size="11">No picture yet</text></svg>',
)}`;

export class Gallery {
  #alerts = [];
  #cards = new Map();

  constructor(holder, choose) {
    Object.assign(this, { holder, list: holder.querySelector("ol"), onChoose: choose });
    const end = holder.querySelector("#end");
    const watcher = new IntersectionObserver((sightings) => {
      if (!sightings.at(-1).isIntersecting || this.#cards.size === this.#alerts.length) return;
      this.#extendTo(this.#cards.size + CARDS_AT_A_TIME);
      // On a tall screen the end may still show.
      watcher.unobserve(end);
      watcher.observe(end);
    });
    watcher.observe(end);
  }

  setAlerts(alerts) {
    const shown = Math.max(this.#cards.size, CARDS_AT_A_TIME);
    this.#alerts = alerts;
    this.#cards.clear();
    this.list.replaceChildren();
    this.#extendTo(shown);
  }

  /** Shows a changed verdict. */
  refresh(alert) {
    const band = this.#cards.get(alert)?.querySelector(".verdict");
    if (band) Object.assign(band, { className: `verdict ${alert.verdict}`, textContent: alert.verdict });
  }

  choose(alert) {
    const index = this.#alerts.indexOf(alert);
    if (index < this.#cards.size + CARDS_AT_A_TIME) this.#extendTo(index + 2);
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const card = this.#cards.get(alert);
    card?.setAttribute("aria-current", true);
    // On a phone the whole page scrolls, and it should stay on the chosen alert's picture.
    if (this.holder.scrollHeight > this.holder.clientHeight) card?.scrollIntoView({ block: "nearest" });
  }

  #extendTo(count) {
    for (const alert of this.#alerts.slice(this.#cards.size, count)) {
      const card = element("button", { onclick: () => this.onChoose(alert) });
      const where = alert.lat === null ? "no position" : `±${Math.ceil(alert.radius_m)} m`;
      card.append(
        element("img", { loading: "lazy", alt: "", src: cropUrl(alert) }),
        element("span", { textContent: alert.title + (alert.is_new ? ", new" : "") }),
        element("span", { textContent: `${Math.round(100 * alert.peak)}%, ${alert.sightings}×, ${where}` }),
        element("span", { className: "verdict" }),
      );
      this.list.appendChild(element("li")).append(card);
      this.#cards.set(alert, card);
      this.refresh(alert);
    }
  }
}

/** Over the radio a picture comes after its alert, and may be followed by a larger one. */
export function cropUrl({ uid, sighting_id, picture, picture_pass }, sightingId = sighting_id) {
  return picture === "awaited" ? NO_PICTURE : `api/missions/${uid}/crops/${sightingId}${picture ? `?${picture_pass}-${picture}` : ""}`;
}

export function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}
