// Asks the server for what has changed. Nothing here waits for a save, and no alert waits for the map.

import { ask } from "./dom.js";
import { state } from "./state.js";

const POLL_MS = 1500;
const LIVE_POLL_MS = 700;
const TIMEOUT_MS = 10_000;
const LIVE_TIMEOUT_MS = 3000;

/** Loads `url` whenever the server has moved on, and never twice at once. */
function follower(url, take, fail) {
  let [loaded, isLoading] = [null, false];
  return async (stamp) => {
    if (isLoading || stamp === loaded) return;
    isLoading = true;
    await ask(url).then(take).then(() => (loaded = stamp), fail);
    isLoading = false;
  };
}

export class Sync {
  #isLive = false;
  #wake = () => {};
  #troubles = {};

  constructor({ takeAlerts, takeGround, takeLive, showTrouble }) {
    Object.assign(this, { takeLive, showTrouble });
    const follow = (url, take) => follower(url, (answer) => (take(answer), this.#note(url)), (error) => this.#note(url, error));
    this.followers = [follow("api/alerts", takeAlerts), follow("api/ground", takeGround)];
  }

  async run() {
    for (;;) {
      await this.#catchUp().then(() => this.#note("changes"), (error) => this.#note("changes", error));
      if (this.#troubles.changes && this.#isLive) this.takeLive(null);
      await new Promise((resolve) => setTimeout((this.#wake = resolve), this.#isLive ? LIVE_POLL_MS : POLL_MS));
    }
  }

  hurry() {
    this.#wake();
  }

  #note(what, error) {
    this.#troubles[what] = error && `No answer from sarspot: ${error.message}`;
    this.showTrouble(Object.values(this.#troubles).find(Boolean));
  }

  async #catchUp() {
    const saved = state.saver.changes.filter((own) => own.isSaved);
    const visit = new URLSearchParams({ ...state.signature, at: state.chosen?.key ?? "" });
    const { progress, verdicts, live, others } = await ask(`api/changes?${visit}`, { timeoutMs: this.#isLive ? LIVE_TIMEOUT_MS : TIMEOUT_MS });
    if (live || this.#isLive) this.takeLive(live);
    this.#isLive = Boolean(live);
    state.saver.forget(saved);
    state.takeVerdicts(verdicts, others);
    // Another mission may have come just as far.
    for (const follow of this.followers) follow(`${progress} ${Object.keys(verdicts)}`);
  }
}
