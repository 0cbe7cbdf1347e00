// Starts each part of the page, and then keeps the state up with the server.

import { startHeader } from "./core/header.js";
import { go, startNavigation, suggest } from "./core/navigation.js";
import { state } from "./core/state.js";
import { runSync } from "./core/sync.js";
import { startMap } from "./map/map.js";
import { startDebrief } from "./mission/debrief.js";
import { startFlights } from "./mission/flights.js";
import { startHome } from "./mission/home.js";
import { startJobs } from "./mission/jobs.js";
import { startLive } from "./mission/live.js";
import { startOnboard } from "./mission/onboard.js";
import { startPhones } from "./mission/phones.js";
import { startPlan } from "./mission/plan.js";
import { startPrepare } from "./mission/prepare.js";
import { startSearch } from "./mission/search.js";
import { startSound } from "./mission/sound.js";
import { startStream } from "./mission/stream.js";
import { openBrowser, startBrowser } from "./review/browser.js";
import { startDetail } from "./review/detail.js";
import { startGallery } from "./review/gallery.js";
import { startLarger } from "./review/larger.js";
import { startStage } from "./review/stage.js";
import { startSweep } from "./review/sweep.js";
import { startVerdicts } from "./review/verdicts.js";
import { startWeakDetections } from "./review/weak.js";

/** The page opens at the step that the mission has come to. */
function chooseView() {
  const { mission, live, rights } = state;
  if (!mission?.names.length) return rights.isOperator && rights.hasHome && !state.jobs.length && go("home");
  suggest(live?.stream ? "live" : live || mission.flights.length ? "review" : "prepare");
}

const parts = [
  startHeader,
  startHome,
  startPrepare,
  startPlan,
  startSearch,
  startFlights,
  startJobs,
  startDebrief,
  startPhones,
  startSound,
  startLive,
  startOnboard,
  startStream,
  startGallery,
  startStage,
  startDetail,
  startVerdicts,
  startLarger,
  startSweep,
  startWeakDetections,
  startBrowser,
];
for (const start of parts) start();
startMap(openBrowser);
startNavigation();
state.on(["mission"], chooseView);
await runSync();
