// Requests to sarspot.

import { element } from "./dom.js";

export class Refusal extends Error {
  /** @param {string} words @param {number} status */
  constructor(words, status) {
    super(words);
    this.status = status;
  }
}

/** @typedef {{ body?: unknown, method?: string, timeoutMs?: number, priority?: RequestPriority }} Options */

/**
 * A body that is not a file goes as JSON. An answer that is no success is thrown, with the server's words.
 * @param {string} url
 * @param {Options} [options]
 */
export async function request(url, { body, method = body === undefined ? "GET" : "POST", timeoutMs = 120_000, priority } = {}) {
  const sent = body instanceof Blob ? { body } : body !== undefined && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { ...sent, method, priority, signal: AbortSignal.timeout(timeoutMs) }).catch(() => {
    throw new Error("sarspot cannot be reached");
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

/**
 * @template T
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function ask(url, options) {
  const response = await request(url, options);
  return response.status === 200 ? response.json() : /** @type {T} */ (null);
}

/** @type {(fields: Record<string, string | number>) => URLSearchParams} */
export const query = (fields) => new URLSearchParams(Object.entries(fields).map(([name, value]) => [name, String(value)]));

/** @param {string} url */
export async function fetchFile(url) {
  const response = await request(url);
  const [blob, name] = [await response.blob(), response.headers.get("Content-Disposition")?.split("filename=")[1]];
  return new File([blob], name ?? "sarspot", { type: blob.type.split(";")[0] });
}

/** The file is fetched first, so that a failure is told and does not take the page's place. @param {string} url */
export async function download(url) {
  const file = await fetchFile(url);
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
