// What the team makes of an alert, and who said what.

import { reviewer } from "./reviewer.js";

/** @import { Change, FieldState, Judgement, Reason, Signature, Statement, Verdict, Visit } from "../types.js" */

/** @type {Judgement} */
export const UNJUDGED = { verdict: "unreviewed", note: "", field_state: "none", team: "", is_reopened: false, standing: [], history: [] };
const REASONS = { "not-a-person": "not a person", "one-of-ours": "one of ours", animal: "an animal" };
const FIELD_STATES = { none: "", "team-sent": "team sent", "checked-on-foot": "checked on foot", "subject-found": "SUBJECT FOUND", clue: "clue" };
const KEEPING_OPEN = ["team-sent", "subject-found", "clue"];
const REOPENINGS = { "found-again": "Found again, so the dismissals before this no longer count", cleared: "The dismissals before this were cleared" };

/** @type {(judgement: Judgement, verdict: Verdict) => boolean} */
const isHeld = ({ standing }, verdict) => standing.some((held) => held.verdict === verdict);
/** @type {(judgement: Judgement) => boolean} */
export const isDisputed = (judgement) => isHeld(judgement, "confirmed") && isHeld(judgement, "dismissed");
/** @type {(said: Change) => boolean} */
export const isMine = (said) => said.reviewer.id === reviewer.id;
/** @type {(signature: Signature) => string} */
const nameOf = ({ id, name }) => (id === reviewer.id ? "You" : name || "Someone");

/** @type {(judgement: Judgement) => { verdict: Verdict, reason: ?Reason }} */
export function myVerdict({ standing }) {
  const mine = standing.find(isMine);
  return { verdict: mine?.verdict ?? "unreviewed", reason: mine?.reason ?? null };
}

/**
 * Shows a change before the server has it, by the rule of `Judgement::of`.
 * @param {Judgement} judgement
 * @param {Change} change
 */
export function applyChange(judgement, change) {
  judgement.field_state = change.field_state ?? judgement.field_state;
  judgement.team = change.team ?? judgement.team;
  if (change.verdict) {
    const others = judgement.standing.filter((held) => held.reviewer.id !== change.reviewer.id);
    judgement.standing = change.verdict === "unreviewed" ? others : [...others, change];
  }
  const isDismissed = isHeld(judgement, "dismissed") && !KEEPING_OPEN.includes(judgement.field_state);
  judgement.verdict = isHeld(judgement, "confirmed") ? "confirmed" : isDismissed ? "dismissed" : "unreviewed";
}

/** @param {Judgement} judgement */
export function judgementInWords(judgement) {
  const fieldState = FIELD_STATES[judgement.field_state];
  const verdict = !(fieldState && judgement.verdict === "unreviewed") && judgement.verdict;
  return [verdict, isDisputed(judgement) && "DISPUTED", fieldState].filter(Boolean).join(", ");
}

/**
 * Says why a dismissal has no effect.
 * @param {Judgement} judgement
 */
export function disputeInWords(judgement) {
  if (isDisputed(judgement)) return "Reviewers disagree. It stays confirmed for as long as anyone holds it so.";
  const isOverruled = isHeld(judgement, "dismissed") && judgement.verdict !== "dismissed";
  return isOverruled ? `It was dismissed, but stays open: ${FIELD_STATES[judgement.field_state]}.` : "";
}

/** @param {Change} change */
export function changeInWords({ verdict, reason, field_state, team, note }) {
  const fieldState = field_state === "none" ? "cleared the state on the ground" : field_state && FIELD_STATES[field_state];
  return [verdict === "unreviewed" ? "verdict withdrawn" : verdict, reason && REASONS[reason], fieldState, team && `sent ${team}`, note].filter(Boolean).join(", ");
}

/**
 * The reviewer's own note is left out, since it stands in its field.
 * @param {Judgement} judgement
 */
export function historyInWords({ history }) {
  const line = (/** @type {Statement} */ statement) => {
    const said = changeInWords(isMine(statement) ? { ...statement, note: null } : statement);
    const words = statement.reopening ? REOPENINGS[statement.reopening] : said && `${nameOf(statement.reviewer)}: ${said}`;
    return words && `${new Date(1000 * statement.given_s).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" })} ${words}`;
  };
  return history.toReversed().map(line).filter(Boolean).join("\n");
}

/** @type {(alert: { key: string }, others: Visit[]) => string} */
export function lookersInWords({ key }, others) {
  const names = others.filter((other) => other.at === key).map(nameOf);
  return names.length ? `${names.join(" and ")} ${names.length > 1 ? "are" : "is"} looking` : "";
}
