// Asks the server for what has changed. Nothing here waits for a save, and no alert waits for the map.

import { linkedKey } from "./navigation.js";
import { reviewer } from "./reviewer.js";
import { ask, query } from "./server.js";
import { alerts, state } from "./state.js";

/** @import { Changes, Coverage, ListedAlert, Mission } from "../types.js" */

const POLL_MS = 1500;
const BUSY_POLL_MS = 700;
const STREAM_POLL_MS = 400;
const RESTS = 3;
const STREAM_RESTS = 20;
const TIMEOUT_MS = 10_000;
const LIVE_TIMEOUT_MS = 3000;

/** @type {Record<string, string>} */
const troubles = {};
let wake = () => {};
let isHurried = false;
let hasEnded = false;

/** @type {(what: string, error?: Error) => void} */
function note(what, error) {
  troubles[what] = error?.message ?? "";
  const trouble = Object.values(troubles).find(Boolean) ?? "";
  if (trouble !== state.trouble && !hasEnded) state.set({ trouble });
}

/**
 * Loads `url` whenever the server has moved on, and never twice at once. It then rests for `rests` times as long as that took.
 * @template T
 * @param {string} url
 * @param {() => number} rests
 * @param {(answer: T) => void} take
 */
function follower(url, rests, take) {
  let [loaded, wanted, isLoading] = ["", "", false];
  const load = async () => {
    if (isLoading || wanted === loaded) return;
    const [stamp, startMs] = [wanted, performance.now()];
    isLoading = true;
    try {
      take(await ask(url));
      note(url);
      loaded = stamp;
    } catch (error) {
      note(url, /** @type {Error} */ (error));
      wanted = loaded;
    }
    setTimeout(() => ((isLoading = false), load()), rests() * (performance.now() - startMs));
  };
  return (/** @type {unknown} */ stamp) => ((wanted = String(stamp)), load());
}

// Every verdict renews the list, which may be long. In flight, no alert may wait.
const followAlerts = follower("api/alerts", () => (state.live ? 0 : RESTS), (/** @type {{ alerts: ListedAlert[] }} */ answer) => alerts.take(answer.alerts, linkedKey()));
// The coverage of a long flight takes seconds to work out, and a live search needs the CPU.
const whileSearching = () => (state.live?.stream ? STREAM_RESTS : isBusy() ? RESTS : 0);
const followMap = follower("api/map", whileSearching, (/** @type {Coverage} */ coverage) => state.set({ coverage }));
const followMission = follower("api/mission", whileSearching, (/** @type {Mission} */ mission) => state.set({ mission }));

const isBusy = () => state.jobs.some((job) => job.state === "running");

async function catchUp() {
  const saved = alerts.saver.changes.filter((change) => change.isSaved);
  const fields = query({ ...reviewer.signature, at: alerts.chosen?.key ?? "", known: state.progress });
  /** @type {Changes} */
  const changes = await ask(`api/changes?${fields}`, { timeoutMs: state.live ? LIVE_TIMEOUT_MS : TIMEOUT_MS });
  const { progress, live, jobs } = changes;
  note("changes");
  alerts.takeChanges(changes.judgements, changes.others, saved);
  state.set({ live, jobs, rights: { isOperator: changes.is_operator, hasHome: changes.has_home }, ...(progress !== state.progress && { progress }) });
  followAlerts(progress);
  // A scan that is stopped writes nothing, and leaves its flight unfinished.
  followMission([changes.map_progress, jobs.map((job) => job.state)]);
  followMap(changes.map_progress);
}

/** The next question is asked at once. */
export function hurry() {
  isHurried = true;
  wake();
}

export function endSync() {
  hasEnded = true;
}

export async function runSync() {
  while (!hasEnded) {
    isHurried = false;
    await catchUp().catch((error) => note("changes", error));
    const periodMs = state.live?.stream ? STREAM_POLL_MS : state.live || isBusy() ? BUSY_POLL_MS : POLL_MS;
    if (!isHurried) await new Promise((resolve) => setTimeout((wake = () => resolve(null)), periodMs));
  }
}

/**
 * Sends something that changes the mission, and has the page catch up with it.
 * @param {string} url
 * @param {unknown} body
 */
export const send = (url, body, method = "POST") => ask(url, { body, method }).finally(hurry);
