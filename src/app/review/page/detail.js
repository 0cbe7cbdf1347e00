// The chosen alert: its sightings, its position, and the verdict and note.

import { ask, byId, element, percent, showText } from "./dom.js";
import { cropUrl } from "./gallery.js";
import { disputeInWords, historyInWords, judgementInWords, lookersInWords, myVerdict } from "./judgement.js";
import { state } from "./state.js";
import { OtherViews } from "./views.js";

/** A click this soon after one that chose another alert, and this near it, is half of a double tap. */
const DOUBLE_TAP_MS = 700;
const DOUBLE_TAP_PX = 40;
const PATIENCE_MS = 30_000;

export class Detail {
  #pictured;
  #live;
  /** By key, these say when a larger picture was asked for, or why it could not be. */
  #requests = new Map();
  #verdictButtons = [...byId("verdicts").querySelectorAll("[data-verdict], [data-reason]")].map((button) => ({ button, verdict: "dismissed", reason: null, ...button.dataset }));

  constructor(photo) {
    this.photo = photo;
    this.views = new OtherViews(photo);
    ignoreDoubleTaps();
    for (const { button, verdict, reason } of this.#verdictButtons) button.onclick = () => state.judge(verdict, reason);
    for (const button of [byId("degrees"), byId("mgrs")]) button.onclick = () => copy(button.textContent);
    byId("undo").onclick = () => state.undo();
    byId("note").oninput = (event) => state.annotate({ note: event.target.value });
    // With the focus left in the menu, the next key would choose from it.
    byId("field-state").onchange = ({ target }) => (target.blur(), state.annotate({ field_state: target.value }));
    byId("zoom").onclick = () => this.toggleZoom();
    byId("larger").onclick = () => this.#askForLarger(this.alert);
  }

  show() {
    const [alert, isOther] = [state.chosen, this.alert !== state.chosen];
    this.alert = alert;
    byId("detail").hidden = !alert;
    if (!alert) return;
    showText(byId("title"), `${alert.title}, rank ${alert.rank}: ${judgementInWords(alert)}`);
    byId("position").hidden = alert.lat === null;
    showText(byId("degrees"), `${alert.lat?.toFixed(5)}, ${alert.lon?.toFixed(5)}`);
    showText(byId("mgrs"), alert.mgrs);
    showText(byId("radius"), `within ${Math.ceil(alert.radius_m)} m`);
    showText(byId("position-note"), alert.position_note);
    showText(byId("remarks"), alert.remarks);
    showText(byId("encounters"), encountersInWords(alert));
    showText(byId("dispute"), disputeInWords(alert));
    showText(byId("history"), historyInWords(alert));
    showText(byId("lookers"), lookersInWords(alert, state.others));
    const mine = myVerdict(alert);
    for (const { button, verdict, reason } of this.#verdictButtons) button.ariaPressed = verdict === mine.verdict && reason === mine.reason;
    if (byId("field-state").value !== alert.field_state) byId("field-state").value = alert.field_state;
    // What is being typed is newer than anything that the server has.
    if (isOther || document.activeElement !== byId("note")) byId("note").value = alert.myNote;
    this.offerLarger();
    const pictured = [alert.key, cropUrl(alert), alert.sightings, alert.encounters, alert.is_reopened, alert.dismissed_before?.title].join();
    if (isOther || pictured !== this.#pictured) this.#showPictures(alert, isOther);
    this.#pictured = pictured;
  }

  /** `live` is missing unless the radio is. */
  offerLarger(live = this.#live) {
    this.#live = live;
    const isIn = (list) => list?.some(([uid, id]) => uid === this.alert?.uid && id === this.alert?.id);
    const [isAsked, request, isOffered] = [isIn(live?.asked_for), this.#requests.get(this.alert?.key), live && this.alert?.picture === "thumbnail"];
    showText(byId("larger"), isOffered && (isAsked ? "Asked the aircraft…" : "Ask for a larger picture"));
    byId("larger").disabled = isAsked;
    const isLate = isAsked && (live.aircraft.every((aircraft) => aircraft.is_silent || aircraft.has_ended) || Date.now() - request?.askedMs > PATIENCE_MS);
    const trouble = isIn(live?.refused) ? "The aircraft has no larger picture." : isLate && "No larger picture has come. The aircraft may be out of range, busy or switched off. The request stays open.";
    showText(byId("larger-trouble"), this.alert?.picture === "thumbnail" && (request?.trouble || trouble));
  }

  async #askForLarger({ key, uid, id }) {
    this.#requests.set(key, { askedMs: Date.now() });
    const fail = (error) => this.#requests.set(key, { trouble: `The aircraft was not asked: ${error.message}` });
    await ask(`api/missions/${uid}/alerts/${id}/larger`, { body: {}, timeoutMs: 5000 }).catch(fail);
    this.offerLarger();
  }

  async #showPictures(alert, isOther) {
    const before = alert.dismissed_before;
    byId("before").hidden = !before;
    if (before) {
      byId("before").firstChild.src = cropUrl(before);
      byId("before").lastChild.textContent = `${before.title}: dismissed. ${before.note}`;
    }
    if (isOther) {
      // Never the last alert's picture under this one's name.
      [this.sighting, this.pickedId] = [null, null];
      byId("crop").removeAttribute("src");
      byId("crop").src = this.#cropUrl(alert.sighting_id);
      byId("outline").hidden = true;
      byId("sightings").replaceChildren();
      this.views.clear();
      byId("seen").textContent = alert.frame;
    }
    // The ground has no whole frames to cut views from.
    if (!alert.picture) this.views.show(alert);
    const sightings = await ask(`api/missions/${alert.uid}/alerts/${alert.id}/sightings`).catch(() => (this.#pictured = null));
    if (this.alert !== alert || !sightings) return;
    const thumbnail = (sighting) => {
      const button = element("button", { title: sighting.frame, onclick: () => ((this.pickedId = sighting.id), this.#showSighting(sighting)) });
      button.append(element("img", { loading: "lazy", alt: sighting.frame, src: this.#cropUrl(sighting.id) }));
      return button;
    };
    byId("sightings").replaceChildren(...(sightings.length > 1 ? sightings.filter((sighting) => sighting.crop_box).map(thumbnail) : []));
    const latest = sightings.find((sighting) => sighting.encounter === alert.encounters && sighting.crop_box);
    this.#showSighting(sightings.find((sighting) => sighting.id === this.pickedId) || (alert.is_reopened && latest) || sightings[0]);
  }

  toggleZoom() {
    if (this.photo.isOpen) this.photo.close();
    else if (this.sighting) this.photo.open({ ...this.sighting, uid: this.alert.uid, crop: byId("crop") });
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
    byId("seen").textContent = `Sightings: ${this.alert.sightings}. This one: ${percent(sighting.peak)} in ${sighting.frame}${time}${taken}.`;
  }
}

function ignoreDoubleTaps() {
  let last;
  const check = (event) => {
    const isSecond = last && last.chosen !== state.chosen && event.timeStamp - last.event.timeStamp < DOUBLE_TAP_MS;
    const isNear = isSecond && Math.hypot(event.clientX - last.event.clientX, event.clientY - last.event.clientY) < DOUBLE_TAP_PX;
    if (isNear && event.target.closest("#verdicts")) event.stopPropagation();
    else last = { event, chosen: state.chosen };
  };
  addEventListener("click", check, { capture: true });
}

function encountersInWords({ verdict, is_reopened, encounters, picture, picture_encounter, has_preview }) {
  if (has_preview) return "This is a rough preview. Wait for the sharp picture before you dismiss it.";
  if (picture_encounter && picture_encounter < encounters && verdict !== "confirmed") return "Found again since this picture. A new one is on its way.";
  if (is_reopened && verdict === "unreviewed") return "Found again since it was dismissed. This may be someone else.";
  return encounters > 1 && !picture ? `Encounters: ${encounters}. Look at each picture before you dismiss it.` : "";
}

// Browsers keep `navigator.clipboard` from a page that a phone opens over plain HTTP.
function copy(text) {
  const field = document.body.appendChild(element("textarea", { value: text, readOnly: true }));
  field.style.cssText = "position: fixed; opacity: 0";
  field.select();
  byId("saved").textContent = document.execCommand("copy") ? `Copied ${text}` : "This browser will not copy.";
  field.remove();
}
