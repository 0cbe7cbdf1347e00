// Sends each change at once and in order, and keeps it on the device until the server has it, even if the tab is closed.
// A change whose answer was lost is sent again, and the server knows it by its serial.

import { Refusal, request } from "./server.js";
import { store } from "./storage.js";

/** @typedef {{ url: string, method?: string, key?: string, title: string, body: import("../types.js").Change }} Sent */
/** @typedef {Sent & { name: string, madeMs: number, order: number, isSaved?: boolean, isRefused?: boolean, trouble?: string }} Pending */

const RETRY_MS = 1000;
const TIMEOUT_MS = 15_000;
/** Each change has an entry of its own, so that two tabs never overwrite each other's. */
const PREFIX = "change ";

/** @returns {Pending[]} */
function unsentEarlier() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  return names.flatMap((name) => JSON.parse(localStorage.getItem(name) ?? "[]")).sort((a, b) => a.order - b.order);
}

export class Saver {
  /** One that is saved stays until an answer shows it, so that the page never steps back. */
  changes = unsentEarlier();
  #isSending = false;
  /** @type {?Pending} */
  #sending = null;

  /** @param {() => void} report */
  constructor(report) {
    this.report = report;
    addEventListener("beforeunload", (event) => this.unsaved.length && event.preventDefault());
    queueMicrotask(() => this.#sendAll());
  }

  get unsaved() {
    return this.changes.filter((change) => !change.isSaved);
  }

  /** A note that is still being typed replaces its earlier text. @param {Sent} sent */
  add(sent) {
    const last = this.changes.at(-1);
    const change = { ...sent, name: PREFIX + crypto.getRandomValues(new Uint32Array(2)), madeMs: Date.now(), order: Math.max(Date.now(), (last?.order ?? 0) + 1) };
    store(localStorage, change.name, change);
    this.changes.push(change);
    const isSameNote = last?.url === sent.url && last.body.reviewer.id === sent.body.reviewer.id && "note" in last.body && "note" in sent.body;
    if (isSameNote && last !== this.#sending) this.forget([last]);
    this.#sendAll();
  }

  /** @param {Pending[]} changes */
  forget(changes) {
    for (const { name } of changes) localStorage.removeItem(name);
    this.changes = this.changes.filter((change) => !changes.includes(change));
    this.report();
  }

  /** A change that fails holds up only the later ones to its own alert. */
  async #sendAll() {
    if (this.#isSending) return this.report();
    this.#isSending = true;
    while (this.unsaved.length) {
      const failed = new Set();
      for (let change; (change = this.unsaved.find((next) => !failed.has(next.url))); ) {
        if (!(await this.#send(change))) failed.add(change.url);
      }
      if (failed.size) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#isSending = false;
  }

  /** @param {Pending} change */
  async #send(change) {
    this.#sending = change;
    this.report();
    try {
      const body = { ...change.body, age_s: (Date.now() - change.madeMs) / 1000 };
      await request(change.url, { body, method: change.method, timeoutMs: TIMEOUT_MS });
      change.isSaved = true;
      localStorage.removeItem(change.name);
    } catch (error) {
      const status = error instanceof Refusal ? error.status : Infinity;
      // A phone that has to be let in again must not be offered to give up.
      change.isRefused = status < 500 && status !== 401;
      change.trouble = status === 404 ? "its mission is no longer served, so open that mission again" : /** @type {Error} */ (error).message;
    }
    this.#sending = null;
    this.report();
    return change.isSaved;
  }
}
