// Small things that every part of the page needs.

/**
 * Gives a function that finds the element with an id, which must be of this kind.
 * @template {Element} T
 * @param {new () => T} kind
 */
const finder = (kind) => (/** @type {string} */ id) => {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new TypeError(`#${id} is no ${kind.name}`);
};

export const byId = finder(HTMLElement);
export const buttonById = finder(HTMLButtonElement);
export const inputById = finder(HTMLInputElement);
export const selectById = finder(HTMLSelectElement);
export const formById = finder(HTMLFormElement);
export const imageById = finder(HTMLImageElement);
export const dialogById = finder(HTMLDialogElement);
export const textAreaById = finder(HTMLTextAreaElement);
export const canvasById = finder(HTMLCanvasElement);

/** @type {(selector: string, holder?: ParentNode) => HTMLElement[]} */
export const all = (selector, holder = document) => [...holder.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

/** A menu has all that the page uses of an input. @type {(form: HTMLFormElement, name: string) => HTMLInputElement} */
export const field = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** @type {(input: HTMLInputElement) => ?number} */
export const numberIn = (input) => (input.value === "" ? null : Number(input.value));

/**
 * Children that are false or empty are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | false | null | undefined)[]} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children.flatMap((child) => child || []));
  return made;
}

/** @param {string} colour */
export function colourKey(colour) {
  const key = element("i", { className: "key" });
  key.style.background = colour;
  return key;
}

/**
 * Text that is the same is left alone, so that someone's selection of it stays. An empty one is hidden.
 * @param {HTMLElement} holder
 * @param {string | false | null} [text]
 */
export function showText(holder, text) {
  if (holder.textContent !== (text || "")) holder.textContent = text || "";
  holder.hidden = !text;
}

/** @type {(button: HTMLElement, isPressed: boolean) => void} */
export const press = (button, isPressed) => void (button.ariaPressed = String(isPressed));

/** What is being typed is newer than anything that the server has. @type {(input: { value: string }, value: string) => void} */
export function showValue(input, value) {
  if (/** @type {unknown} */ (input) !== document.activeElement && input.value !== value) input.value = value;
}

/** @type {WeakMap<HTMLElement, string>} */
const shownFacts = new WeakMap();

/**
 * Makes the children anew only if the facts have changed, so that a button does not vanish under a finger.
 * @param {HTMLElement} holder
 * @param {unknown} facts
 * @param {() => (Node | string | false | null | undefined)[]} make
 */
export function showChildren(holder, facts, make) {
  const text = JSON.stringify(facts) ?? "";
  if (shownFacts.get(holder) === text) return;
  shownFacts.set(holder, text);
  holder.replaceChildren(...make().flatMap((child) => child || []));
}

/**
 * Each choice is a value and its words. The menu keeps its choice while that is among them.
 * @param {HTMLInputElement | HTMLSelectElement} menu
 * @param {string[][]} choices
 */
export function showChoices(menu, choices) {
  const chosen = menu.value;
  showChildren(menu, choices, () => choices.map(([value, words]) => element("option", { value, selected: value === chosen }, words)));
}

/**
 * Browsers keep `navigator.clipboard` from a page that a phone opens over plain HTTP.
 * @param {string} text
 * @param {HTMLElement} button
 */
export function copy(text, button) {
  const holder = element("textarea", { value: text, readOnly: true });
  Object.assign(holder.style, { position: "fixed", opacity: "0" });
  button.after(holder);
  holder.select();
  const isCopied = document.execCommand("copy");
  holder.remove();
  button.focus();
  return isCopied;
}
