// All that the page knows of the alerts. Only the reviewer's own acts change which one is chosen.

import { kept } from "./dom.js";
import { Saver } from "./saving.js";

const UNJUDGED = { verdict: "unreviewed", reason: null, note: "", is_reopened: false, version: 0, opinions: [] };
const MOST_UNDONE = 200;

/**
 * Only an alert that stands as dismissed has a reason.
 * @param {{ verdict: string, reason: ?string }} alert
 */
export const reasonOf = ({ verdict, reason }) => (verdict === "dismissed" ? reason : null);

class State extends EventTarget {
  /** They are by key, and each stays the same object for as long as it is served. */
  alerts = new Map();
  /** The filter lets these through. New ones go last, so that nothing moves under a finger. */
  listed = [];
  chosen = null;
  filter = "";
  /** These came while the page was open, and have not been opened yet. */
  arrivals = [];
  others = [];
  reviewer = { id: "", name: localStorage.getItem("name") ?? "" };
  saver = new Saver(() => this.#tell("saving"));
  #verdicts = {};
  #opened = kept("opened", {});
  #acts = kept("acts", []);
  #lastOrder = 0;
  #hasLoaded = false;

  constructor() {
    super();
    const id = kept("reviewer", crypto.getRandomValues(new Uint32Array(2)).join(""));
    id.keep();
    this.reviewer.id = id.value;
  }

  get signature() {
    return { id: this.reviewer.id, name: this.reviewer.name.trim() || `Reviewer ${this.reviewer.id.slice(-3)}` };
  }

  isUnseen(alert) {
    return !this.#opened.value[alert.key] && alert.verdict === "unreviewed";
  }

  get isInRankOrder() {
    return this.listed.every((alert, index) => !index || this.listed[index - 1].rank < alert.rank);
  }

  rename(name) {
    this.reviewer.name = name;
    localStorage.setItem("name", name);
  }

  /** `wantedKey` is chosen if nothing is yet. */
  takeAlerts(served, wantedKey) {
    const [before, fresh] = [this.alerts, []];
    this.alerts = new Map();
    for (const own of served) {
      const key = `${own.uid}/${own.id}`;
      const alert = Object.assign(before.get(key) ?? { key, order: ++this.#lastOrder }, own);
      this.alerts.set(key, alert);
      if (!before.has(key)) fresh.push(alert);
    }
    this.#judgeAll();
    const arrived = this.#hasLoaded ? fresh.filter((alert) => alert.verdict === "unreviewed") : [];
    this.arrivals = [...this.arrivals.filter((alert) => this.alerts.has(alert.key)), ...arrived];
    this.#hasLoaded = true;
    // The crew at the launch point must not teach anyone to ignore the sound.
    if (arrived.some((alert) => !alert.is_near_launch)) this.#tell("arrival");
    if (!this.alerts.has(this.chosen?.key)) {
      this.chosen = null;
      this.#list();
      const first = this.alerts.get(wantedKey) ?? this.listed[0];
      if (first) return this.choose(first);
    }
    this.#list();
  }

  takeVerdicts(verdicts, others) {
    [this.#verdicts, this.others] = [verdicts, others];
    this.#judgeAll();
    this.#list();
  }

  choose(alert) {
    this.chosen = alert;
    this.arrivals = this.arrivals.filter((own) => own !== alert);
    if (alert) this.#opened.value[alert.key] = 1;
    this.#opened.keep();
    this.#list();
    this.#tell("choice");
  }

  move(steps) {
    const next = this.listed[this.listed.indexOf(this.chosen) + steps];
    if (next) this.choose(next);
  }

  /** Lists afresh, strongest first. */
  sort(filter = this.filter) {
    this.filter = filter;
    for (const alert of this.alerts.values()) alert.order = ++this.#lastOrder;
    const matching = [...this.alerts.values()].filter((alert) => this.#matches(alert));
    this.choose(matching.includes(this.chosen) ? this.chosen : (matching[0] ?? null));
  }

  /**
   * Dismissing moves on. Confirming stays, since the position is wanted next.
   * @param {"confirmed" | "dismissed" | "unreviewed"} verdict
   * @param {?("not-a-person" | "one-of-ours" | "animal")} reason
   */
  judge(verdict, reason = null) {
    const alert = this.chosen;
    if (!alert) return;
    const isChange = verdict !== alert.verdict || reason !== reasonOf(alert);
    if (isChange) this.#acts.value = [...this.#acts.value.slice(-MOST_UNDONE), [alert.key, alert.verdict, alert.seen, reasonOf(alert)]];
    this.#acts.keep();
    this.#change(alert, { verdict, reason, seen: alert.seen });
    const next = verdict === "dismissed" && this.listed[this.listed.indexOf(alert) + 1];
    if (next) this.choose(next);
    else this.#list();
  }

  undo() {
    const [key, verdict, seen, reason] = this.#acts.value.pop() ?? [];
    const alert = this.alerts.get(key);
    this.#acts.keep();
    if (!alert) return;
    this.#change(alert, { verdict, reason, seen: alert === this.chosen ? alert.seen : seen });
    this.choose(alert);
  }

  annotate(note) {
    if (this.chosen) this.#change(this.chosen, { note });
    this.#list();
  }

  #change(alert, fields) {
    const url = `api/missions/${alert.uid}/alerts/${alert.id}/verdict`;
    this.saver.add({ url, key: alert.key, title: alert.title, body: { ...fields, reviewer: this.signature } });
    this.#judgeAll([alert]);
  }

  /** Lays this reviewer's changes that the server has not yet shown over what it has. */
  #judgeAll(alerts = [...this.alerts.values()]) {
    for (const alert of alerts) {
      Object.assign(alert, UNJUDGED, this.#verdicts[alert.uid]?.[alert.id]);
      alert.ownNote = alert.opinions.findLast((own) => own.reviewer.id === this.reviewer.id && own.note !== null)?.note ?? "";
      alert.seen = alert.version;
    }
    for (const { key, body } of this.saver.changes) {
      const alert = this.alerts.get(key);
      if (alert && body.verdict) Object.assign(alert, { verdict: body.verdict, reason: body.reason ?? null, seen: body.seen });
      if (alert && "note" in body) alert.ownNote = body.note;
    }
  }

  #matches(alert) {
    return !this.filter || alert.verdict === this.filter;
  }

  #list() {
    this.listed = [...this.alerts.values()].filter((alert) => this.#matches(alert) || alert === this.chosen).sort((a, b) => a.order - b.order);
    this.#tell("change");
  }

  #tell(kind) {
    this.dispatchEvent(new Event(kind));
  }
}

export const state = new State();
