// Sends each change at once and in order, and keeps it until the server has it on disk.

const RETRY_MS = 2000;
const TIMEOUT_MS = 15000;

export class Saver {
  /** By alert, what is still to be sent. */
  #unsent = new Map();
  isBusy = false;
  /** Rises with each change, so that an answer that was asked for before it can be told stale. */
  changes = 0;

  constructor(report) {
    this.report = report;
    addEventListener("beforeunload", (event) => this.isBusy && event.preventDefault());
  }

  save(alert, change) {
    const url = `api/missions/${alert.uid}/alerts/${alert.id}/verdict`;
    this.#unsent.set(url, { ...this.#unsent.get(url), ...change });
    this.changes++;
    if (!this.isBusy) this.#sendAll();
  }

  async #sendAll() {
    this.isBusy = true;
    this.report({ status: "Saving" });
    while (this.#unsent.size) {
      const [url, change] = this.#unsent.entries().next().value;
      try {
        const [headers, signal] = [{ "Content-Type": "application/json" }, AbortSignal.timeout(TIMEOUT_MS)];
        const response = await fetch(url, { method: "POST", headers, signal, body: JSON.stringify(change) });
        if (!response.ok) throw new Error(await response.text());
        if (this.#unsent.get(url) === change) this.#unsent.delete(url);
      } catch (error) {
        this.report({ status: "NOT SAVED", trouble: `NOT SAVED: ${error.message}. Keep this page open; it keeps trying.` });
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    this.isBusy = false;
    this.report({ status: "Saved" });
  }
}
