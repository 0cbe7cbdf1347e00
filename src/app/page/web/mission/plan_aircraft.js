// The part of the plan's form that says what will fly. The browser keeps it for the next mission.

import { byId, field, formById, numberIn, showChoices } from "../core/dom.js";
import { state } from "../core/state.js";
import { kept } from "../core/storage.js";

const [AS_FLOWN, OTHER] = ["flown", "other"];
const KEPT_FIELDS = ["fov", "size", "height", "battery"];
const form = formById("plan-form");
const last = kept(localStorage, "aircraft", /** @type {Record<string, string>} */ ({}));
/** The mission's photos decide, until the user does. */
const touched = new Set();

export function showAircraft() {
  const [flown, menu, thermal] = [state.mission?.flown_with, field(form, "aircraft"), field(form, "thermal")];
  const asFlown = flown ? [[AS_FLOWN, `As in the photos${flown.aircraft ? `: ${flown.aircraft}` : ""}`]] : [["", "Choose…"]];
  const listed = state.mission?.aircraft.map((name) => [name, name]) ?? [];
  showChoices(menu, [...asFlown, ...listed, [OTHER, "Another camera"]]);
  if (!touched.has(menu)) menu.value = flown ? AS_FLOWN : (last.value.aircraft ?? "");
  if (!touched.has(thermal)) thermal.checked = Boolean(flown?.is_thermal);
  byId("camera-row").hidden = menu.value !== OTHER;
  for (const name of ["fov", "size"]) field(form, name).required = menu.value === OTHER;
}

export function chosenAircraft() {
  const aircraft = field(form, "aircraft").value;
  const values = Object.fromEntries(KEPT_FIELDS.map((name) => [name, field(form, name).value]));
  Object.assign(last, { value: { ...last.value, ...values, ...(aircraft !== AS_FLOWN && { aircraft }) } }).keep();
  const [fov_deg, most_height_m, battery_minutes] = ["fov", "height", "battery"].map((name) => numberIn(field(form, name)));
  const camera = aircraft === OTHER ? { fov_deg, size: values.size } : aircraft !== AS_FLOWN && { aircraft };
  return { ...camera, most_height_m, battery_minutes, is_thermal: field(form, "thermal").checked };
}

export function startAircraft() {
  for (const name of KEPT_FIELDS) field(form, name).value = last.value[name] ?? field(form, name).value;
  for (const input of [field(form, "aircraft"), field(form, "thermal")]) input.oninput = () => touched.add(input);
}
