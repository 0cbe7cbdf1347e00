// Small things that every part of the page needs.

/** @type {(id: string) => any} The id says which kind of element it is, and the checker cannot read the HTML. */
export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Text that is the same is left alone, so that someone's selection of it stays. An empty one is hidden. */
export function showText(holder, text) {
  if (holder.textContent !== (text || "")) holder.textContent = text || "";
  holder.hidden = !text;
}

export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * Without `body` it only reads. An error has the server's words and its status.
 * @param {string} url
 * @param {{ body?: object, timeoutMs?: number }} [options]
 */
export async function ask(url, { body, timeoutMs = 60_000 } = {}) {
  const posted = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { ...posted, signal: AbortSignal.timeout(timeoutMs) });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.status === 200 ? response.json() : null;
}

/** A value that outlasts a reload of this tab. */
export function kept(name, usual) {
  const stored = { value: JSON.parse(sessionStorage.getItem(name)) ?? usual };
  stored.keep = () => sessionStorage.setItem(name, JSON.stringify(stored.value));
  return stored;
}
