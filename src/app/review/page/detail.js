// The chosen alert: its sightings, its position, and the verdict and note.

import { cropUrl, element } from "./gallery.js";
import { Photo } from "./photo.js";

const byId = (id) => document.getElementById(id);

export class Detail {
  #photo = new Photo(byId("photo"));

  constructor({ judge, annotate }) {
    for (const button of byId("verdicts").children) button.onclick = () => judge(button.dataset.verdict);
    for (const button of [byId("degrees"), byId("mgrs")]) button.onclick = () => copy(button.textContent);
    byId("note").oninput = (event) => annotate(event.target.value);
    byId("zoom").onclick = () => this.toggleZoom();
    byId("larger").onclick = () => fetch(`api/missions/${this.alert.uid}/alerts/${this.alert.id}/larger`, { method: "POST" });
  }

  /** `askedFor` lists the larger pictures on their way, and is missing unless the radio is live. */
  offerLarger(askedFor = this.askedFor) {
    this.askedFor = askedFor;
    const isAsked = askedFor?.some(([uid, id]) => uid === this.alert?.uid && id === this.alert?.id);
    const textContent = isAsked ? "Asked the aircraft…" : "Ask for a larger picture";
    Object.assign(byId("larger"), { textContent, disabled: isAsked, hidden: !askedFor || this.alert?.picture !== "thumbnail" });
  }

  async show(alert) {
    Object.assign(this, { alert, sighting: null });
    byId("detail").hidden = !alert;
    if (!alert) return;
    byId("position").hidden = alert.lat === null;
    byId("degrees").textContent = `${alert.lat?.toFixed(5)}, ${alert.lon?.toFixed(5)}`;
    Object.assign(byId("mgrs"), { textContent: alert.mgrs, hidden: !alert.mgrs });
    byId("radius").textContent = `within ${Math.ceil(alert.radius_m)} m`;
    byId("position-note").textContent = alert.position_note;
    byId("remarks").textContent = alert.remarks;
    const before = alert.dismissed_before;
    byId("before").hidden = !before;
    if (before) {
      byId("before").firstChild.src = cropUrl(before);
      byId("before").lastChild.textContent = `${before.title}: dismissed. ${before.note}`;
    }
    this.refresh();
    this.offerLarger();
    // Never the last alert's picture under this one's name.
    byId("crop").removeAttribute("src");
    byId("crop").src = this.#cropUrl(alert.sighting_id);
    byId("outline").hidden = true;
    byId("sightings").replaceChildren();
    byId("seen").textContent = alert.frame;

    const sightings = await (await fetch(`api/missions/${alert.uid}/alerts/${alert.id}/sightings`)).json();
    if (this.alert !== alert) return;
    const thumbnail = (sighting) => {
      const button = element("button", { title: sighting.frame, onclick: () => this.#showSighting(sighting) });
      button.append(element("img", { loading: "lazy", alt: sighting.frame, src: this.#cropUrl(sighting.id) }));
      return button;
    };
    byId("sightings").replaceChildren(...(sightings.length > 1 ? sightings.filter((sighting) => sighting.crop_box).map(thumbnail) : []));
    const latest = sightings.find((sighting) => sighting.pass === alert.passes && sighting.crop_box);
    this.#showSighting((alert.is_reopened && latest) || sightings[0]);
  }

  /** Shows a changed verdict or note. */
  refresh() {
    const { title, rank, verdict, note } = this.alert;
    byId("title").textContent = `${title}, rank ${rank}: ${verdict}`;
    const passes = passesInWords(this.alert);
    Object.assign(byId("passes"), { textContent: passes, hidden: !passes });
    for (const button of byId("verdicts").children) button.ariaPressed = button.dataset.verdict === verdict;
    if (byId("note").value !== note) byId("note").value = note;
  }

  toggleZoom() {
    if (byId("photo").open) byId("photo").close();
    else if (this.sighting) this.#photo.open(this.alert.uid, this.sighting, byId("crop"));
  }

  #cropUrl(sightingId) {
    return cropUrl(this.alert, sightingId);
  }

  #showSighting(sighting) {
    this.sighting = sighting;
    const isBest = sighting.id === this.alert.sighting_id;
    if (!byId("crop").src.endsWith(this.#cropUrl(sighting.id))) byId("crop").src = this.#cropUrl(sighting.id);
    const [[left, top, right, bottom], [x0, y0, x1, y1]] = [sighting.box, sighting.crop_box ?? sighting.box];
    const insets = [(top - y0) / (y1 - y0), (x1 - right) / (x1 - x0), (y1 - bottom) / (y1 - y0), (left - x0) / (x1 - x0)];
    byId("outline").style.inset = insets.map((share) => `${100 * share}%`).join(" ");
    byId("outline").hidden = !sighting.crop_box;
    const time = sighting.video_time_s === null ? "" : ` at ${new Date(1000 * sighting.video_time_s).toISOString().slice(11, 21)}`;
    const taken = isBest && this.alert.taken ? `, ${this.alert.taken}` : "";
    byId("seen").textContent = `Sightings: ${this.alert.sightings}. This one: ${Math.round(100 * sighting.peak)}% in ${sighting.frame}${time}${taken}.`;
  }
}

function passesInWords({ verdict, is_reopened, passes, picture, picture_pass }) {
  if (picture_pass && picture_pass < passes && verdict !== "confirmed") return "Found again since this picture. A new one is on its way.";
  if (is_reopened && verdict === "unreviewed") return "Found again since it was dismissed. This may be someone else.";
  return passes > 1 && !picture ? `Found on ${passes} passes. Look at each picture before you dismiss it.` : "";
}

// Browsers keep `navigator.clipboard` from a page that a phone opens over plain HTTP.
function copy(text) {
  const field = document.body.appendChild(element("textarea", { value: text, readOnly: true }));
  field.style.cssText = "position: fixed; opacity: 0";
  field.select();
  byId("saved").textContent = document.execCommand("copy") ? `Copied ${text}` : "This browser will not copy.";
  field.remove();
}
