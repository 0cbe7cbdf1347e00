// Sends each change at once and in order, and keeps it, even over a reload, until the server has it.
// A change whose answer was lost is sent again, and the server knows it by its serial.

import { ask, kept } from "./dom.js";

const RETRY_MS = 1000;
const TIMEOUT_MS = 15000;

export class Saver {
  /** One that is saved stays until an answer shows it, so that the page never steps back. */
  #changes = kept("changes", []);
  #isSending = false;
  #sending;

  constructor(report) {
    this.report = report;
    addEventListener("beforeunload", (event) => this.unsaved.length && event.preventDefault());
    queueMicrotask(() => this.#sendAll());
  }

  get changes() {
    return this.#changes.value;
  }

  get unsaved() {
    return this.changes.filter((change) => !change.isSaved);
  }

  /** A note that is still being typed replaces its earlier text. */
  add(change) {
    const last = this.changes.at(-1);
    const isSameNote = last?.url === change.url && last.body.reviewer.id === change.body.reviewer.id && "note" in last.body && "note" in change.body;
    if (isSameNote && last !== this.#sending) this.changes.pop();
    this.changes.push({ ...change, madeMs: Date.now() });
    this.#changes.keep();
    this.#sendAll();
  }

  forget(changes) {
    this.#changes.value = this.changes.filter((change) => !changes.includes(change));
    this.#changes.keep();
    this.report();
  }

  /** A change that fails holds up only the later ones to its own alert. */
  async #sendAll() {
    if (this.#isSending) return;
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

  async #send(change) {
    this.#sending = change;
    this.report();
    try {
      await ask(change.url, { body: { ...change.body, age_s: (Date.now() - change.madeMs) / 1000 }, timeoutMs: TIMEOUT_MS });
      change.isSaved = true;
    } catch (error) {
      change.isRefused = error.status < 500;
      change.trouble = error.status === 404 ? "its mission is no longer served, so start sarspot on that folder again" : error.message;
    }
    this.#sending = null;
    this.#changes.keep();
    this.report();
    return change.isSaved;
  }
}
