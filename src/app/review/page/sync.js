// Asks the server for what has changed. Nothing here waits for a save, and no alert waits for the map.

import { ask } from "./dom.js";
import { reviewer } from "./reviewer.js";
import { state } from "./state.js";

const POLL_MS = 1500;
const LIVE_POLL_MS = 700;
const STREAM_POLL_MS = 400;
const ALERT_RESTS = 3;
const STREAM_MAP_RESTS = 20;
const TIMEOUT_MS = 10_000;
const LIVE_TIMEOUT_MS = 3000;

/** Loads `url` whenever the server has moved on, and never twice at once. It then rests for `rests` times as long as that took. */
function follower(url, rests, take, fail) {
  let [loaded, isLoading] = [null, false];
  return async (stamp) => {
    if (isLoading || stamp === loaded) return;
    isLoading = true;
    const startMs = performance.now();
    await ask(url).then(take).then(() => (loaded = stamp), fail);
    setTimeout(() => (isLoading = false), rests() * (performance.now() - startMs));
  };
}

export class Sync {
  #isLive = false;
  #isStream = false;
  /** @type {(value?: unknown) => void} */
  #wake = () => {};
  #troubles = {};
  /** The page has the judgements as they were at this progress. */
  #progress = 0;

  constructor({ takeAlerts, takeMap, takeLive, showTrouble }) {
    this.takeLive = takeLive;
    this.showTrouble = showTrouble;
    const follow = (url, rests, take) => follower(url, rests, (answer) => (take(answer), this.#note(url)), (error) => this.#note(url, error));
    // Every verdict renews the list, which may be long. In flight, no alert may wait.
    this.followAlerts = follow("api/alerts", () => (this.#isLive ? 0 : ALERT_RESTS), takeAlerts);
    // The coverage of a long flight takes seconds to work out, and a live search needs the CPU.
    this.followMap = follow("api/map", () => (this.#isStream ? STREAM_MAP_RESTS : 0), takeMap);
  }

  async run() {
    for (;;) {
      await this.#catchUp().then(() => this.#note("changes"), (error) => this.#note("changes", error));
      if (this.#troubles.changes && this.#isLive) this.takeLive(null);
      await new Promise((resolve) => setTimeout((this.#wake = resolve), this.#isStream ? STREAM_POLL_MS : this.#isLive ? LIVE_POLL_MS : POLL_MS));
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
    const saved = state.saver.changes.filter((change) => change.isSaved);
    const query = new URLSearchParams({ ...reviewer.signature, at: state.chosen?.key ?? "", known: String(this.#progress) });
    const { progress, map_progress, judgements, live, others } = await ask(`api/changes?${query}`, { timeoutMs: this.#isLive ? LIVE_TIMEOUT_MS : TIMEOUT_MS });
    if (live || this.#isLive) this.takeLive(live);
    [this.#isLive, this.#isStream] = [Boolean(live), Boolean(live?.stream)];
    state.takeChanges(judgements, others, saved);
    this.#progress = progress;
    this.followAlerts(progress);
    this.followMap(map_progress);
  }
}
