// All that the page knows of the alerts. Only the reviewer's own acts change which one is chosen.

import { kept } from "./dom.js";
import { UNJUDGED, applyChange, isMine, myVerdict } from "./judgement.js";
import { reviewer } from "./reviewer.js";
import { Saver } from "./saving.js";

const MOST_UNDONE = 200;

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
  saver = new Saver(() => this.#tell("saving"));
  #judgements = {};
  #opened = kept("opened", {});
  #undoable = kept("undoable", []);
  #lastOrder = 0;
  #hasLoaded = false;

  isUnseen(alert) {
    return !this.#opened.value[alert.key] && alert.verdict === "unreviewed" && alert.field_state === "none";
  }

  get isInRankOrder() {
    return this.listed.every((alert, index) => !index || this.listed[index - 1].rank < alert.rank);
  }

  /** @param {string} name */
  rename(name) {
    reviewer.rename(name);
    this.#refresh();
  }

  /** `wantedKey` is chosen when it comes, if nothing is yet. */
  takeAlerts(served, wantedKey) {
    const [before, fresh] = [this.alerts, []];
    this.alerts = new Map();
    for (const listed of served) {
      const key = `${listed.uid}/${listed.id}`;
      const alert = Object.assign(before.get(key) ?? { key, order: ++this.#lastOrder }, listed);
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
      const first = fresh.find(({ key }) => key === wantedKey) ?? this.listed[0];
      if (first) return this.choose(first);
    }
    this.#list();
  }

  /** `judgements` is null if they are as before. The changes in `saved` are among them by now. */
  takeChanges(judgements, others, saved) {
    if (!judgements && !saved.length && JSON.stringify(others) === JSON.stringify(this.others)) return;
    [this.#judgements, this.others] = [judgements ?? this.#judgements, others];
    this.forget(saved);
  }

  /** These changes are no longer sent, or shown over what the server has. */
  forget(changes) {
    this.saver.forget(changes);
    this.#refresh();
  }

  choose(alert) {
    this.chosen = alert;
    this.arrivals = this.arrivals.filter((arrival) => arrival !== alert);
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
   * @param {import("./judgement.js").Verdict} verdict
   * @param {?import("./judgement.js").Reason} reason
   */
  judge(verdict, reason = null) {
    const alert = this.chosen;
    if (!alert) return;
    const [by, before] = [reviewer.sign().id, { ...myVerdict(alert), seen: alert.version }];
    const isChange = verdict !== before.verdict || reason !== before.reason;
    if (!isChange && verdict === "unreviewed") return;
    if (isChange) this.#undoable.value = [...this.#undoable.value.slice(-MOST_UNDONE), { key: alert.key, by, before }];
    this.#undoable.keep();
    this.#change(alert, { verdict, reason, seen: alert.version });
    const next = verdict === "dismissed" && this.listed[this.listed.indexOf(alert) + 1];
    if (next) this.choose(next);
    else this.#list();
  }

  /** It brings back what this reviewer held before, and never what anyone else did. */
  undo() {
    const index = this.#undoable.value.findLastIndex(({ by }) => by === reviewer.id);
    if (index < 0) return;
    const [{ key, before }] = this.#undoable.value.splice(index, 1);
    const alert = this.alerts.get(key);
    this.#undoable.keep();
    if (!alert) return;
    this.#change(alert, before);
    this.choose(alert);
  }

  /** @param {{ note?: string, field_state?: import("./judgement.js").FieldState }} fields */
  annotate(fields) {
    if (this.chosen) this.#change(this.chosen, fields);
    this.#list();
  }

  #change(alert, fields) {
    const [url, signature] = [`api/missions/${alert.uid}/alerts/${alert.id}/verdict`, reviewer.sign()];
    // The clock orders the changes from several tabs, and the rest holds when the clock is set back.
    const earlier = [...alert.history, ...this.saver.changes.map(({ body }) => body)].filter(isMine);
    const serial = earlier.reduce((least, said) => Math.max(least, (said.serial ?? 0) + 1), Date.now());
    this.saver.add({ url, key: alert.key, title: alert.title, body: { ...fields, serial, reviewer: signature } });
    this.#judgeAll([alert]);
  }

  /** Lays the changes that the server has not yet shown over what it has. */
  #judgeAll(alerts = [...this.alerts.values()]) {
    for (const alert of alerts) {
      Object.assign(alert, UNJUDGED, this.#judgements[alert.uid]?.[alert.id]);
      alert.myNote = alert.history.findLast((said) => isMine(said) && said.note !== null)?.note ?? "";
    }
    for (const { key, body } of this.saver.changes) {
      const alert = this.alerts.get(key);
      if (!alert) continue;
      applyChange(alert, body);
      if (isMine(body)) alert.myNote = body.note ?? alert.myNote;
    }
  }

  #refresh() {
    this.#judgeAll();
    this.#list();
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
