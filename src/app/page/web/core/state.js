// All that the page knows, in one place. Its parts change it and listen to it, and do not call each other for it.

import { Alerts } from "./alerts.js";

/** @import { Coverage, Job, Live, Mission, Picking, Route, View } from "../types.js" */

class Facts {
  /** @type {View} */
  view = "review";
  /** @type {?Mission} */
  mission = null;
  /** @type {?Coverage} */
  coverage = null;
  /** @type {?Live} There is none unless a stream or a radio is running. */
  live = null;
  /** @type {Job[]} */
  jobs = [];
  rights = { isOperator: false, hasHome: false };
  /** This changes whenever anything is written to the mission. */
  progress = 0;
  /** This says why sarspot does not answer. */
  trouble = "";
  /** @type {Route[]} */
  routes = [];
  /** @type {?Picking} */
  picking = null;
  isDark = false;
}

/** @typedef {keyof Facts | "alerts" | "choice" | "arrival" | "saving"} News */

class State extends Facts {
  #events = new EventTarget();
  alerts = new Alerts((news) => this.#events.dispatchEvent(new Event(news)));

  /** The chosen alert and the buttons for verdicts are in view. */
  get isJudging() {
    return ["review", "map", "live"].includes(this.view);
  }

  /** A plan would only hide the alerts elsewhere. */
  get shownRoutes() {
    return ["plan", "map"].includes(this.view) ? this.routes : [];
  }

  /** All are changed before anyone is told of any. @param {Partial<Facts>} facts */
  set(facts) {
    Object.assign(this, facts);
    for (const name of Object.keys(facts)) this.#events.dispatchEvent(new Event(name));
  }

  /** @param {News[]} news @param {() => void} listener */
  on(news, listener) {
    for (const name of news) this.#events.addEventListener(name, listener);
  }
}

export const state = new State();
export const { alerts } = state;
