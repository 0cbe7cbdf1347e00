// Values that outlast a reload.

/**
 * @template T
 * @param {Storage} storage `sessionStorage` is one tab's, and `localStorage` the device's.
 * @param {string} name
 * @param {T} usual
 */
export function kept(storage, name, usual) {
  const stored = {
    /** @type {T} */
    value: JSON.parse(storage.getItem(name) ?? "null") ?? usual,
    keep: () => store(storage, name, stored.value),
  };
  return stored;
}

/** @type {(storage: Storage, name: string, value: unknown) => void} */
export function store(storage, name, value) {
  try {
    storage.setItem(name, JSON.stringify(value));
  } catch {
    // A browser whose storage is full must still judge, and it warns before a tab with unsent changes is closed.
  }
}
