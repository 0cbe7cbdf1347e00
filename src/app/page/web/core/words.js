// Numbers and sarspot's own messages, as the page puts them.

/** @type {(share: number) => string} */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(seconds: number) => string} */
export const ago = (seconds) => (seconds < 120 ? `${seconds} s ago` : `${Math.floor(seconds / 60)} min ago`);

/** A camera's clock knows no zone, so it is shown as it stands. @type {(momentS: number) => string} */
export const clockText = (momentS) => new Date(1000 * momentS).toISOString().slice(0, 19).replace("T", " ");

/** @type {(place: import("../types.js").Place) => string} */
export const inDegrees = ({ lat, lon }) => `${lat.toFixed(6)}, ${lon.toFixed(6)}`;

/**
 * A message gives its cause, and then remedies. Those that are flags or commands are left out, since the page has buttons for them.
 * @param {string} message
 */
export function forPage(message) {
  const [cause, ...remedies] = message.split(/(?<=[;:.]) |(?<=,) (?=or )/);
  const kept = remedies.filter((remedy) => !/(^|\s)--[a-z]|sarspot (place|prepare|scan)|^Run:$/.test(remedy));
  const words = [cause, ...kept].join(" ").replace(/[;:,.]?$/, ".");
  return words.startsWith("sarspot") ? words : words[0].toUpperCase() + words.slice(1);
}

/** @type {(error: unknown) => string} */
export const causeOf = (error) => forPage(error instanceof Error ? error.message : String(error));
