// What the team makes of an alert, and who said what.

import { reviewer } from "./reviewer.js";

/**
 * @typedef {"confirmed" | "dismissed" | "unreviewed"} Verdict
 * @typedef {"not-a-person" | "one-of-ours" | "animal"} Reason
 * @typedef {"none" | "team-sent" | "checked-on-foot" | "subject-found" | "clue"} FieldState
 * @typedef {{ id: string, name: string }} Signature
 * @typedef {{ reviewer: Signature, verdict?: ?Verdict, reason?: ?Reason, note?: ?string, field_state?: ?FieldState, serial?: ?number }} Change
 * @typedef {Change & { given_s: number, reopening: ?("found-again" | "cleared") }} Statement
 * @typedef {{ verdict: Verdict, note: string, field_state: FieldState, is_reopened: boolean, standing: Change[], history: Statement[] }} Judgement
 */

/** @type {Judgement} */
export const UNJUDGED = { verdict: "unreviewed", note: "", field_state: "none", is_reopened: false, standing: [], history: [] };
const REASONS = { "not-a-person": "not a person", "one-of-ours": "one of ours", animal: "an animal" };
const FIELD_STATES = { "team-sent": "team sent", "checked-on-foot": "checked on foot", "subject-found": "SUBJECT FOUND", clue: "clue" };
const KEEPING_OPEN = ["team-sent", "subject-found", "clue"];
const REOPENINGS = { "found-again": "Found again, so the dismissals before this no longer count", cleared: "The dismissals before this were cleared" };

/** @type {(judgement: Judgement, verdict: Verdict) => boolean} */
const isHeld = ({ standing }, verdict) => standing.some((held) => held.verdict === verdict);
/** @type {(judgement: Judgement) => boolean} */
const isDisputed = (judgement) => isHeld(judgement, "confirmed") && isHeld(judgement, "dismissed");
/** @type {(said: Change) => boolean} */
export const isMine = (said) => said.reviewer.id === reviewer.id;
/** @type {(signature: Signature) => string} */
const nameOf = ({ id, name }) => (id === reviewer.id ? "You" : name || "Someone");

/** @type {(judgement: Judgement) => { verdict: Verdict, reason: ?Reason }} */
export function myVerdict({ standing }) {
  const { verdict = "unreviewed", reason = null } = standing.find(isMine) ?? {};
  return { verdict, reason };
}

/**
 * Shows a change before the server has it, by the rule of `Judgement::of`.
 * @param {Judgement} judgement
 * @param {Change} change
 */
export function applyChange(judgement, change) {
  judgement.field_state = change.field_state ?? judgement.field_state;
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
export function changeInWords({ verdict, reason, field_state, note }) {
  const fieldState = field_state === "none" ? "cleared the state on the ground" : FIELD_STATES[field_state];
  return [verdict === "unreviewed" ? "verdict withdrawn" : verdict, REASONS[reason], fieldState, note].filter(Boolean).join(", ");
}

/**
 * The reviewer's own note is left out, since it stands in its field.
 * @param {Judgement} judgement
 */
export function historyInWords({ history }) {
  const line = (/** @type {Statement} */ statement) => {
    const said = changeInWords(isMine(statement) ? { ...statement, note: null } : statement);
    const words = REOPENINGS[statement.reopening] ?? (said && `${nameOf(statement.reviewer)}: ${said}`);
    return words && `${new Date(1000 * statement.given_s).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" })} ${words}`;
  };
  return history.toReversed().map(line).filter(Boolean).join("\n");
}

/** @type {(alert: { key: string }, others: (Signature & { at: string })[]) => string} */
export function lookersInWords({ key }, others) {
  const names = others.filter((other) => other.at === key).map(nameOf);
  return names.length ? `${names.join(" and ")} ${names.length > 1 ? "are" : "is"} looking` : "";
}
