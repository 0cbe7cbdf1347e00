// The part of the plan's form that says where to search: over a segment, round a marker or along a line.

import { byId, field, formById, numberIn, showChoices, showValue } from "../core/dom.js";
import { attempt } from "../core/notice.js";
import { state } from "../core/state.js";
import { beginPicking } from "../map/picking.js";
import { edit } from "./prepare.js";

/** @import { Place } from "../types.js" */

const form = formById("plan-form");
/** @type {Place[]} */
let line = [];

const kind = () => field(form, "kind").value;
const chosenArea = () => state.mission?.areas.find((area) => kind() === "segment" && area.name === field(form, "segment").value);

export function showGround() {
  const [areas, markers] = [state.mission?.areas ?? [], state.mission?.markers ?? []];
  const hasPlace = Boolean(areas.length || markers.length || state.mission?.launch);
  [form.hidden, byId("no-segment").hidden] = [!hasPlace, hasPlace];
  const kinds = [areas.length ? [["segment", "Over a segment"]] : [], markers.length ? [["marker", "Round a marker"]] : [], hasPlace ? [["line", "Along a line"]] : []];
  const menu = field(form, "kind");
  showChoices(menu, kinds.flat());
  if (!menu.dataset.isChosen) menu.value = kinds.flat()[0]?.[0] ?? "";
  showChoices(field(form, "segment"), areas.map(({ name }) => [name, name]));
  showChoices(field(form, "marker"), markers.map(({ name }, index) => [String(index), name]));
  for (const row of ["segment", "marker", "line"]) byId(`${row}-row`).hidden = kind() !== row;
  byId("within-row").hidden = kind() === "segment";
  field(form, "within").placeholder = kind() === "line" ? "50" : "300";
  const [area, cover] = [chosenArea(), field(form, "cover")];
  const served = JSON.stringify([area?.name, area?.cover_factor]);
  if (cover.dataset.served !== served) showValue(cover, String(area?.cover_factor ?? ""));
  cover.dataset.served = served;
  byId("level-row").hidden = Boolean(area ? area.has_terrain : state.mission?.has_terrain);
}

export async function chosenGround() {
  const [area, factor] = [chosenArea(), numberIn(field(form, "cover"))];
  if (area) {
    // The segment keeps the factor, so that the map and the debrief count with the same.
    if (factor !== area.cover_factor) await edit({ edit: "cover_factor", name: area.name, factor });
    return { segment: area.name };
  }
  const places = kind() === "line" ? line : [state.mission?.markers[Number(field(form, "marker").value)]];
  if (!places.length) throw new Error("draw the line first");
  return { line: places, within_m: numberIn(field(form, "within")), cover_factor: factor };
}

/** @param {() => void} onChange */
export function startGround(onChange) {
  const menu = field(form, "kind");
  menu.oninput = () => (menu.dataset.isChosen = "yes");
  const take = async (/** @type {Place[]} */ places) => {
    line = places;
    onChange();
    form.requestSubmit();
  };
  byId("plan-line").onclick = attempt(() => beginPicking({ words: "Press the map along the path, the creek or the shore.", isLine: true, take }));
}
