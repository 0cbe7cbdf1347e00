// Who is reviewing. Only they can change their verdicts, so they must still be the same person tomorrow.

/** A cookie outlasts the tab, and holds for every port on which sarspot serves a page. */
const COOKIE = "sarspot-reviewer=";
const KEPT_S = 365 * 86_400;

/** @returns {{ id: string, firstName: string } | undefined} */
function readDevice() {
  const cookie = document.cookie.split("; ").find((pair) => pair.startsWith(COOKIE));
  const fields = new URLSearchParams(cookie?.slice(COOKIE.length));
  const id = fields.get("id");
  return id ? { id, firstName: fields.get("firstName") ?? "" } : undefined;
}

/** The first name that is used on a device takes over what was said there without one. Any other name is another person. */
class Reviewer {
  name = localStorage.getItem("name") ?? "";
  #device = readDevice() ?? { id: crypto.getRandomValues(new Uint32Array(2)).join(""), firstName: "" };

  constructor() {
    this.#keep();
  }

  get #plainName() {
    return this.name.trim().toLowerCase();
  }

  /** @returns {string} */
  get id() {
    this.#catchUp();
    const [{ id, firstName }, name] = [this.#device, this.#plainName];
    return name && firstName && name !== firstName ? `${id} ${name}` : id;
  }

  /** @returns {{ id: string, name: string }} */
  get signature() {
    return { id: this.id, name: this.name.trim() || `Reviewer ${this.#device.id.slice(-3)}` };
  }

  /** Gives the signature for something that is about to be said. */
  sign() {
    this.#catchUp();
    if (this.#plainName && !this.#device.firstName) {
      this.#device.firstName = this.#plainName;
      this.#keep();
    }
    return this.signature;
  }

  /** @param {string} name */
  rename(name) {
    this.name = name;
    localStorage.setItem("name", name);
  }

  /** Another tab may have used a name first. */
  #catchUp() {
    if (this.#plainName && !this.#device.firstName) this.#device = readDevice() ?? this.#device;
  }

  #keep() {
    document.cookie = `${COOKIE}${new URLSearchParams(this.#device)}; Max-Age=${KEPT_S}; Path=/; SameSite=Strict`;
  }
}

export const reviewer = new Reviewer();
