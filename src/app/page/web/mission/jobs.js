// What the laptop is doing for the page, and how each thing went.

import { all, byId, element, showChildren, showText } from "../core/dom.js";
import { go } from "../core/navigation.js";
import { actionButton } from "../core/notice.js";
import { state } from "../core/state.js";
import { send } from "../core/sync.js";
import { forPage } from "../core/words.js";

/** @import { Job, JobKind, ScanSummary, View } from "../types.js" */

/** @type {Record<JobKind, Record<"running" | "done" | "stopped" | "failed", string> & { view: View }>} */
const KINDS = {
  scan: { view: "search", running: "Searching", done: "The search is done", stopped: "The search was stopped", failed: "THE SEARCH FAILED" },
  log: { view: "search", running: "Reading the log", done: "The log is added", stopped: "The log was not added", failed: "The log was not added" },
  stream: { view: "search", running: "Watching the stream", done: "The stream is no longer watched", stopped: "The stream is no longer watched", failed: "THE STREAM IS NOT BEING SEARCHED" },
  radio: { view: "search", running: "Receiving from the radio", done: "Nothing more is received", stopped: "Nothing more is received", failed: "NOTHING IS RECEIVED FROM THE RADIO" },
  terrain: { view: "prepare", running: "Getting the terrain", done: "Done", stopped: "Stopped. It goes on from there next time", failed: "The terrain is not all here" },
  basemap: { view: "prepare", running: "Reading the map", done: "The map is in the mission", stopped: "The map was not added", failed: "The map was not added" },
  placing: { view: "search", running: "Placing the flights again", done: "", stopped: "", failed: "Not every flight is placed again" },
};
/** @type {Map<JobKind, object>} This tab gave these orders last. */
const orders = new Map();

/** @type {(kind: JobKind, order: object) => Promise<unknown>} */
export const startJob = (kind, order) => (orders.set(kind, order), send("api/jobs", order));

/** @param {JobKind} kind */
export const isRunning = (kind) => state.jobs.some((job) => job.kind === kind && job.state === "running");

/** @type {(job: Job) => string} */
const headline = (job) => (job.state === "incomplete" ? "SOME FOOTAGE WAS NOT SEARCHED" : KINDS[job.kind][job.state]);

/** @param {ScanSummary} summary */
function summaryParts({ files, whole_files, alerts, new_alerts, elapsed_s, flights, unsearched, doubts }) {
  const time = elapsed_s < 90 ? `${Math.ceil(elapsed_s)}\u00a0s` : `${Math.round(elapsed_s / 60)}\u00a0min`;
  const figures = [[`${whole_files} of ${files}`, `files in full, in ${time}`], [alerts, `${alerts === 1 ? "alert" : "alerts"} in flight\u00a0${flights.join(", ")}`], [new_alerts, "of them new"]];
  return [
    element("div", { className: "figures" }, ...figures.map(([figure, words]) => element("p", {}, element("b", {}, String(figure)), ` ${words}`))),
    ...unsearched.map((words) => element("p", { className: "bad" }, words)),
    ...doubts.map((words) => element("p", { className: "warn" }, forPage(words))),
    element("p", { className: "hint" }, "sarspot misses some people. A picture without an alert does not clear its ground."),
  ];
}

/** @param {Job} job */
function jobParts(job) {
  const [{ kind, summary }, isOver, order] = [job, job.state !== "running", orders.get(job.kind)];
  const isBad = ["failed", "incomplete"].includes(job.state);
  const failure = job.state === "failed" && (job.failure ?? "sarspot ended without a word; try again");
  const buttons = [
    kind === "scan" && !failure && actionButton("Review the alerts", () => go("review"), "primary"),
    order && (isBad || job.state === "stopped") && actionButton(job.state === "stopped" ? "Go on" : "Try again", () => startJob(kind, order)),
    state.rights.isOperator && actionButton(isOver ? "Close" : "Stop", () => send(`api/jobs/${kind}`, undefined, "DELETE")),
  ];
  // A live search shows its troubles at the top of the page, for as long as they last.
  const warnings = isOver && !["stream", "radio"].includes(kind) ? job.warnings.map((words) => element("p", { className: "hint" }, forPage(words))) : [];
  return [
    element("h3", { className: isBad ? "bad" : "", role: "status" }, headline(job)),
    !isOver && !["stream", "radio"].includes(kind) && element("progress", { ariaLabel: headline(job) }),
    !isOver && element("p", { className: "doing" }),
    failure && element("p", {}, forPage(failure)),
    ...job.flights_away.map((letter) => element("p", { className: "bad" }, `NOT SEARCHED AGAIN: flight\u00a0${letter}, or part of it. Its footage is not on this computer. Put its card in, and search again.`)),
    ...(summary ? summaryParts(summary) : []),
    ...job.outcomes.map((words) => element("p", {}, forPage(words))),
    warnings.length > 0 && element("details", {}, element("summary", {}, "Details"), ...warnings),
    element("div", { className: "buttons" }, ...buttons),
  ];
}

function showJobs() {
  for (const holder of all("[data-job]")) {
    const job = state.jobs.find((job) => job.kind === holder.dataset.job && headline(job));
    const facts = job && [job.state, job.state !== "running" && job, state.rights];
    showChildren(holder, facts, () => [job && element("div", { className: "job" }, ...jobParts(job))]);
    for (const line of all(".doing", holder)) showText(line, job?.doing);
    for (const bar of holder.querySelectorAll("progress")) if (typeof job?.share === "number") bar.value = job.share;
  }
  // A search that has failed must be seen from every view.
  const isUrgent = (/** @type {Job} */ job) => ["failed", "incomplete"].includes(job.state) && ["scan", "stream", "radio"].includes(job.kind);
  const job = state.jobs.find(isUrgent) ?? state.jobs.find((job) => job.state === "running" && ["scan", "terrain"].includes(job.kind));
  const line = byId("job-line");
  showText(line, job && KINDS[job.kind].view !== state.view && [headline(job), job.state === "running" && job.doing].filter(Boolean).join(". "));
  line.className = job && isUrgent(job) ? "bad" : "";
  line.onclick = () => job && go(KINDS[job.kind].view);
}

export function startJobs() {
  state.on(["jobs", "view"], showJobs);
}
