// Who said what about an alert, and who is looking at it.

import { state } from "./state.js";

const REASONS = { "not-a-person": "not a person", "one-of-ours": "one of ours", animal: "an animal" };
const nameOf = ({ id, name }) => (id === state.reviewer.id ? "You" : name || "Someone");

export function isDisputed({ opinions }) {
  const latest = new Map(opinions.filter((own) => own.verdict).map((own) => [own.reviewer.id, own.verdict]));
  return ["confirmed", "dismissed"].every((verdict) => [...latest.values()].includes(verdict));
}

/** The reviewer's own note is left out, since it stands in its field. */
export function opinionsInWords({ opinions }) {
  const words = ({ reviewer, verdict, reason, note, given_s }) => {
    const said = [verdict === "unreviewed" ? "cleared the verdict" : verdict, REASONS[reason], reviewer.id !== state.reviewer.id && note].filter(Boolean);
    return said.length && `${new Date(1000 * given_s).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" })} ${nameOf(reviewer)}: ${said.join(", ")}`;
  };
  return opinions.toSorted((a, b) => b.given_s - a.given_s).map(words).filter(Boolean).join("\n");
}

export function lookersInWords({ key }) {
  const names = state.others.filter((own) => own.at === key).map(nameOf);
  return names.length ? `${names.join(" and ")} ${names.length > 1 ? "are" : "is"} looking` : "";
}
