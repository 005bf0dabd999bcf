export type State = "yes" | "no" | "unknown";
export type Basis = "observed" | "between" | "carried" | "similar";
export type Grid = Record<string, Record<string, string | null>>;
export type Value = boolean | string | string[] | Grid;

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

/** The firmest first. */
const BASES: Basis[] = ["observed", "between", "carried", "similar"];

function answerOf(state: State, reason: string, value: Value | null, applies = true): Answer {
  const flags = { yes: state === "yes", no: state === "no", unknown: state === "unknown" };
  return { state, ...flags, reason, value, applies, basis: null, inferredFrom: [] };
}

function known(yes: boolean, reason: string, value: Value): Answer {
  return answerOf(yes ? "yes" : "no", reason, value);
}

function unknown(reason: string, value: Value | null = null): Answer {
  return answerOf("unknown", reason, value);
}

function doubted(answer: Answer, reason: string, value: Value | null = null): Answer {
  return { ...answer, state: "unknown", yes: false, no: false, unknown: true, reason, value };
}

function weakest(bases: (Basis | null)[]): Basis {
  return BASES.filter((basis) => bases.includes(basis)).pop()!;
}

/** A decision is no firmer than the weakest of the answers that went into it. */
function restingOn(answer: Answer, parts: Answer[]): Answer {
  if (answer.basis === null) return answer;
  const all = [answer, ...parts];
  const basis = weakest(all.map((each) => each.basis));
  const inferredFrom = inOrder(all.flatMap((each) => each.inferredFrom));
  if (basis === answer.basis && same(inferredFrom, answer.inferredFrom)) return answer;
  const reason = `${answer.reason}; in part inferred from ${inferredFrom.join(", ")}`;
  return { ...answer, reason, basis, inferredFrom };
}

/** The firmest no, else the first unknown, else a yes that rests on them all. */
function allOf(answers: Answer[]): Answer {
  const noes = answers.filter((answer) => answer.no);
  const [no] = sortedBy(noes, (answer) => [BASES.indexOf(answer.basis ?? "observed")]);
  return no ?? answers.find((answer) => answer.unknown) ?? restingOn(answers[0]!, answers);
}
