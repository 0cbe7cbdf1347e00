// The alerts, which one is chosen, and what this reviewer says of them. Only the reviewer's own acts change the choice.

import { UNJUDGED, applyChange, isDisputed, isMine, myVerdict } from "./judgement.js";
import { cropUrl, isSettled } from "./pictures.js";
import { reviewer } from "./reviewer.js";
import { Saver } from "./saving.js";
import { kept } from "./storage.js";

/** @import { Alert, Judgements, ListedAlert, Reason, Said, Verdict, Visit } from "../types.js" */
/** @typedef {{ by: string, steps: { key: string, before: Said }[] }} Undoable */

const MOST_UNDONE = 200;

export class Alerts {
  /** @type {Map<string, Alert>} They are by key, and each stays the same object for as long as it is served. */
  all = new Map();
  /** @type {Alert[]} The filter lets these through. New ones go last, so that nothing moves under a finger. */
  listed = [];
  /** @type {?Alert} */
  chosen = null;
  filter = "";
  /** @type {Alert[]} These came while the page was open, and have not been opened yet. */
  arrivals = [];
  /** @type {Visit[]} */
  others = [];
  hasLoaded = false;
  /** @type {Judgements} */
  #judgements = {};
  #opened = kept(sessionStorage, "opened", /** @type {Record<string, number>} */ ({}));
  #undoable = kept(sessionStorage, "undoable", /** @type {Undoable[]} */ ([]));
  #lastOrder = 0;
  /** The page chose this one, and the reviewer has not chosen since. */
  #firstKey = "";
  #tell;

  /** @param {(news: "alerts" | "choice" | "arrival" | "saving") => void} tell */
  constructor(tell) {
    this.#tell = tell;
    this.saver = new Saver(() => tell("saving"));
  }

  /** @param {Alert} alert */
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

  /**
   * @param {ListedAlert[]} served
   * @param {?string} wantedKey This is chosen when it comes, if nothing is yet.
   */
  take(served, wantedKey) {
    const before = this.all;
    this.all = new Map();
    for (const listed of served) {
      const key = `${listed.uid}/${listed.id}`;
      this.all.set(key, Object.assign(before.get(key) ?? { ...UNJUDGED, key, order: ++this.#lastOrder, myNote: "" }, listed));
    }
    this.#judge();
    const fresh = [...this.all.values()].filter(({ key }) => !before.has(key));
    const arrived = this.hasLoaded ? fresh.filter((alert) => alert.verdict === "unreviewed") : [];
    this.arrivals = [...this.arrivals.filter((alert) => this.all.has(alert.key)), ...arrived];
    this.hasLoaded = true;
    // The crew at the launch point must not teach anyone to ignore the sound.
    if (arrived.some((alert) => !alert.is_near_launch)) this.#tell("arrival");
    if (this.chosen && !this.all.has(this.chosen.key)) this.chosen = null;
    this.#list();
    const first = this.chosen ? null : (fresh.find(({ key }) => key === wantedKey) ?? this.listed[0]);
    if (first) this.choose(first);
    if (first && first.key !== wantedKey) this.#firstKey = first.key;
  }

  /**
   * @param {?Judgements} judgements There are none if they are as before.
   * @param {Visit[]} others
   * @param {import("./saving.js").Pending[]} saved These are among the judgements by now.
   */
  takeChanges(judgements, others, saved) {
    if (!judgements && !saved.length && JSON.stringify(others) === JSON.stringify(this.others)) return;
    [this.#judgements, this.others] = [judgements ?? this.#judgements, others];
    this.forget(saved);
  }

  /** These changes are no longer sent, or shown over what the server has. @param {import("./saving.js").Pending[]} changes */
  forget(changes) {
    this.saver.forget(changes);
    this.#refresh();
  }

  /** @param {?Alert} alert */
  choose(alert) {
    [this.chosen, this.#firstKey] = [alert, ""];
    this.arrivals = this.arrivals.filter((arrival) => arrival !== alert);
    if (alert) this.#opened.value[alert.key] = 1;
    this.#opened.keep();
    this.#list();
    this.#tell("choice");
  }

  /** @param {number} steps */
  after(steps) {
    return this.listed.at(Math.max(0, (this.chosen ? this.listed.indexOf(this.chosen) : -1) + steps));
  }

  /** @param {number} steps */
  move(steps) {
    const next = this.after(steps);
    if (next && next !== this.chosen) this.choose(next);
  }

  /** Lists afresh, strongest first. */
  sort(filter = this.filter) {
    this.filter = filter;
    for (const alert of this.all.values()) alert.order = ++this.#lastOrder;
    const matching = [...this.all.values()].filter((alert) => this.#matches(alert));
    this.choose(matching.find((alert) => alert === this.chosen) ?? matching[0] ?? null);
  }

  /** A reviewer who comes from another step starts with the strongest, unless they were at work on some alert. */
  begin() {
    if (this.chosen?.key === this.#firstKey && !this.chosen.history.some(isMine)) {
      delete this.#opened.value[this.#firstKey];
      this.chosen = null;
    }
    this.sort();
  }

  /**
   * Dismissing moves on. Confirming stays, since the position is wanted next.
   * @param {Verdict} verdict
   * @param {?Reason} reason
   */
  judgeChosen(verdict, reason = null) {
    if (!this.chosen || (verdict === "unreviewed" && myVerdict(this.chosen).verdict === verdict)) return;
    this.judgeEach([this.chosen], verdict, reason);
    if (verdict === "dismissed") this.move(1);
  }

  /**
   * One Undo takes it all back. It throws if any of them would be dismissed unseen.
   * @param {Alert[]} alerts
   * @param {Verdict} verdict
   * @param {?Reason} reason
   */
  judgeEach(alerts, verdict, reason) {
    if (verdict === "dismissed" && !alerts.every((alert) => isSettled(cropUrl(alert)))) throw new Error("its picture has not loaded, so it cannot be dismissed yet");
    this.#remember(alerts.map((alert) => ({ key: alert.key, before: { ...myVerdict(alert), seen: alert.version } })));
    for (const alert of alerts) this.#change(alert, { verdict, reason, seen: alert.version });
    this.arrivals = this.arrivals.filter((arrival) => !alerts.includes(arrival));
    this.#list();
  }

  /** This reviewer has added the alert, which confirmed it. @param {string} key */
  noteAdded(key) {
    const alert = this.all.get(key);
    this.#remember([{ key, before: alert ? myVerdict(alert) : { verdict: "unreviewed" } }]);
  }

  /** It brings back what this reviewer held before their last verdict, and never what anyone else did. It gives those alerts. */
  undo() {
    const index = this.#undoable.value.findLastIndex(({ by }) => by === reviewer.id);
    const steps = (this.#undoable.value[index]?.steps ?? []).flatMap(({ key, before }) => [this.all.get(key) ?? []].flat().map((alert) => ({ alert, before })));
    // An alert that has just been added may not have come yet.
    if (!steps.length && this.#undoable.value[index]?.steps.some(({ key }) => this.#judgements[key.split("/")[0]])) return [];
    if (index >= 0) this.#undoable.value.splice(index, 1);
    this.#undoable.keep();
    for (const { alert, before } of steps) this.#change(alert, before);
    if (steps.length) this.choose(steps[0].alert);
    return steps.map(({ alert }) => alert);
  }

  /** @param {Said} said */
  annotate(said) {
    if (this.chosen) this.#change(this.chosen, said);
    this.#list();
  }

  /** @param {Undoable["steps"]} steps */
  #remember(steps) {
    this.#undoable.value = [...this.#undoable.value.slice(-MOST_UNDONE), { by: reviewer.sign().id, steps }];
    this.#undoable.keep();
  }

  /** @param {Alert} alert @param {Said} said */
  #change(alert, said) {
    const [url, signature] = [`api/missions/${alert.uid}/alerts/${alert.id}/verdict`, reviewer.sign()];
    // The clock orders the changes from several tabs, and the rest holds when the clock is set back.
    const earlier = [...alert.history, ...this.saver.changes.map(({ body }) => body)].filter(isMine);
    const serial = earlier.reduce((least, change) => Math.max(least, (change.serial ?? 0) + 1), Date.now());
    this.saver.add({ url, key: alert.key, title: alert.title, body: { ...said, serial, reviewer: signature } });
    this.#judge([alert]);
  }

  /** Lays the changes that the server has not yet shown over what it has. */
  #judge(alerts = [...this.all.values()]) {
    for (const alert of alerts) {
      Object.assign(alert, UNJUDGED, this.#judgements[alert.uid]?.[alert.id]);
      alert.myNote = alert.history.findLast((said) => isMine(said) && said.note !== null)?.note ?? "";
    }
    for (const { key, body } of this.saver.changes) {
      const alert = this.all.get(key ?? "");
      if (!alert) continue;
      applyChange(alert, body);
      if (isMine(body)) alert.myNote = body.note ?? alert.myNote;
    }
  }

  #refresh() {
    this.#judge();
    this.#list();
  }

  /** @param {Alert} alert */
  #matches(alert) {
    switch (this.filter) {
      case "":
        return true;
      case "new":
        return alert.is_new || this.arrivals.includes(alert);
      case "disputed":
        return isDisputed(alert);
      case "followed":
        return alert.field_state !== "none";
      default:
        return alert.verdict === this.filter;
    }
  }

  #list() {
    this.listed = [...this.all.values()].filter((alert) => this.#matches(alert) || alert === this.chosen).sort((a, b) => a.order - b.order);
    this.#tell("alerts");
  }
}
