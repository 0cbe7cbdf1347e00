// Has the user point at a place on the map, or at the corners of an outline or a line.

import { buttonById, byId, inputById, showText } from "../core/dom.js";
import { attempt, notify } from "../core/notice.js";
import { state } from "../core/state.js";
import { causeOf } from "../core/words.js";

/** @import { Picking, Place } from "../types.js" */

/** @type {(picking: Omit<Picking, "corners">) => void} */
export function beginPicking(picking) {
  if (!byId("no-map").hidden) throw new Error("the map has no place yet; import a map file, or type the launch point or a marker");
  inputById("picking-name").value = picking.name ?? "";
  state.set({ picking: { ...picking, corners: [] } });
  byId("map").scrollIntoView({ block: "nearest" });
  byId("map").querySelector("canvas")?.focus();
}

/** @type {(picking: ?Picking) => boolean} */
const hasCorners = (picking) => picking?.name !== undefined || Boolean(picking?.isLine);

/** @param {Picking} picking @param {Place} place */
export function pickPlace(picking, place) {
  if (hasCorners(picking)) return state.set({ picking: { ...picking, corners: [...picking.corners, place] } });
  state.set({ picking: null });
  picking.take([place], "").catch((error) => notify(causeOf(error)));
}

function showPicking() {
  const { picking } = state;
  byId("picking").hidden = !picking;
  showText(byId("picking-words"), picking?.words);
  byId("picking-name").hidden = picking?.name === undefined;
  for (const id of ["picking-done", "picking-back"]) byId(id).hidden = !hasCorners(picking);
  buttonById("picking-done").disabled = (picking?.corners.length ?? 0) < (picking?.isLine ? 2 : 3);
}

export function startPicking() {
  byId("picking-cancel").onclick = () => state.set({ picking: null });
  byId("picking-back").onclick = () => state.picking && state.set({ picking: { ...state.picking, corners: state.picking.corners.slice(0, -1) } });
  // An outline that is refused stays, to be mended.
  byId("picking-done").onclick = attempt(async () => {
    await state.picking?.take(state.picking.corners, inputById("picking-name").value);
    state.set({ picking: null });
  });
  state.on(["picking"], showPicking);
}
