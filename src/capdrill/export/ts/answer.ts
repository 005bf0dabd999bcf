// An answer is yes, no or unknown, and why. One cell gives one, and several come to one.

import { own, same, sortedBy } from "./collections.js";
import { BASES, type Basis, type Row } from "./data.js";
import { say, shown } from "./reasons.js";
import type { Result, RowMeaning, Value } from "./records.js";
import { inOrder } from "./versions.js";

export type State = "yes" | "no" | "unknown";

/** Exactly one of `yes`, `no` and `unknown` is true. The object itself is always truthy. */
export interface Answer {
  readonly state: State;
  readonly yes: boolean;
  readonly no: boolean;
  readonly unknown: boolean;
  readonly reason: string;
  /** What was observed, if every result that was consulted shows the same. */
  readonly value: Value | null;
  /** False if the drill found that the question does not arise. */
  readonly applies: boolean;
  /** null for an unknown that no result speaks for. */
  readonly basis: Basis | null;
  /** The drilled versions that stand in for the one that was asked about. */
  readonly inferredFrom: readonly string[];
}

export function answerOf(state: State, reason: string, value: Value | null): Answer {
  const flags = { yes: state === "yes", no: state === "no", unknown: state === "unknown" };
  return { state, ...flags, reason, value, applies: true, basis: null, inferredFrom: [] };
}

export function known(yes: boolean, reason: string, value: Value): Answer {
  return answerOf(yes ? "yes" : "no", reason, value);
}

export function unknown(reason: string, value: Value | null = null): Answer {
  return answerOf("unknown", reason, value);
}

export function doubted(answer: Answer, reason: string, value: Value | null = null): Answer {
  return { ...answer, state: "unknown", yes: false, no: false, unknown: true, reason, value };
}

/** The unknown that stands for a row's value, if the result has none. */
export function withoutValue(result: Result, row: Row): Answer | undefined {
  const why = own(result.not_applicable, row);
  if (why !== undefined) return { ...unknown(say("NOT_APPLICABLE", { row, why })), applies: false };
  const lack = own(result.not_offered, row);
  if (lack !== undefined) return unknown(say("NOT_OFFERED", { row, why: lack }));
  const cell = own(result.cells, row);
  if (!cell) return unknown(say("NOT_DRILLED", { row }));
  if (cell.value !== null) return undefined;
  return unknown(say("CELL_UNKNOWN", { row, why: cell.reason || say("NONE_GIVEN") }));
}

/** Whether a result has one of the row's good values, or the one that is wanted. */
export function judgeRow(result: Result, row: Row, means: RowMeaning, wanted: unknown): Answer {
  const lack = withoutValue(result, row);
  if (lack) return lack;
  const cell = result.cells[row]!;
  const value = cell.value!;
  if (means.shape === "grid") return unknown(say("IS_A_GRID", { row }), value);
  const fact = say("FACT", { row, value: shown(value) });
  if (typeof value === "boolean") return known(value === (wanted !== false), fact, value);
  const good: unknown[] = wanted === null ? means.yes : [wanted];
  if (good.length === 0) return unknown(say("UNRANKED", { fact }), value);
  const words: unknown[] = Array.isArray(value) ? value : [value];
  if (words.some((word) => good.includes(word))) return known(true, fact, value);
  const untried = cell.untried.filter((way) => good.includes(way));
  if (untried.length > 0) return unknown(say("UNTRIED", { fact, ways: shown(untried) }), value);
  const unranked = words.filter((word) => !means.ranks.some((group) => group.includes(word)));
  if (wanted === null && unranked.length > 0) {
    return unknown(say("NEW_WORDS", { fact, words: shown(unranked) }), value);
  }
  return known(false, fact, value);
}

export function weakest(bases: (Basis | null)[]): Basis {
  return BASES.filter((basis) => bases.includes(basis)).pop()!;
}

/** A decision is no firmer than the weakest of the answers that went into it. */
export function restingOn(answer: Answer, parts: Answer[]): Answer {
  if (answer.basis === null) return answer;
  const all = [answer, ...parts];
  const basis = weakest(all.map((each) => each.basis));
  const inferredFrom = inOrder(all.flatMap((each) => each.inferredFrom));
  if (basis === answer.basis && same(inferredFrom, answer.inferredFrom)) return answer;
  const reason = say("PARTLY_INFERRED", { ...answer, versions: inferredFrom.join(", ") });
  return { ...answer, reason, basis, inferredFrom };
}

/** The firmest no, else the first unknown, else a yes that rests on them all. */
export function allOf(answers: Answer[]): Answer {
  const noes = answers.filter((answer) => answer.no);
  const [no] = sortedBy(noes, (answer) => [BASES.indexOf(answer.basis ?? "observed")]);
  return no ?? answers.find((answer) => answer.unknown) ?? restingOn(answers[0]!, answers);
}
