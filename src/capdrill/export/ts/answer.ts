export type State = "yes" | "no" | "unknown";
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
}

function answerOf(state: State, reason: string, value: Value | null, applies = true): Answer {
  const flags = { yes: state === "yes", no: state === "no", unknown: state === "unknown" };
  return { state, ...flags, reason, value, applies };
}

function known(yes: boolean, reason: string, value: Value): Answer {
  return answerOf(yes ? "yes" : "no", reason, value);
}

function unknown(reason: string, value: Value | null = null): Answer {
  return answerOf("unknown", reason, value);
}

/** The first no, else the first unknown, else the first yes. */
function allOf(answers: Answer[]): Answer {
  return answers.find((a) => a.no) ?? answers.find((a) => a.unknown) ?? answers[0]!;
}
