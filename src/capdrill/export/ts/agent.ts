// The decisions that a gateway takes about one agent, from the matrix alone.

import { allOf, type Answer, doubted, judgeRow, restingOn, unknown } from "./answer.js";
import { distinct, own } from "./collections.js";
import { judgeCommand } from "./commands.js";
import {
  ACP_SURFACES, CANCEL_HAZARDS, type Hazard, OPTIONAL_SETTINGS, RESUME_HAZARDS, type Row,
  type Setting, SETTINGS, USAGE_METHODS, type UsageMethod,
} from "./data.js";
import { answerTo, nearby, type Query, rowByRow } from "./question.js";
import { aFew, say } from "./reasons.js";
import { drilled, type RowMeaning, type Rows, type Value } from "./records.js";

/** Whether a cancel ends the turn, and what else whoever cancels must allow for. */
export interface CancelAnswer extends Answer {
  readonly warnings: string[];
}

export interface ResumePlan {
  readonly answer: Answer;
  readonly way: string | null;
  /** Every setting that was not seen to survive. */
  readonly setAgain: Setting[];
  /** Those of `setAgain` that were not seen to be reset either. */
  readonly unverified: Setting[];
  readonly warnings: string[];
}

/** How each side of a swap comes back once it has been left. */
export interface SwapPlan {
  readonly source: ResumePlan;
  readonly destination: ResumePlan;
  readonly warnings: string[];
}

export interface ClonePlan {
  readonly answer: Answer;
  readonly way: string | null;
  readonly carries: "history" | "text" | "nothing" | null;
  /** Every setting that was not seen to reach the clone. */
  readonly setAgain: readonly Setting[];
}

/** How to get a turn's input tokens. The answer is yes if the result is exact. */
export interface UsagePlan {
  readonly answer: Answer;
  readonly method: UsageMethod | null;
  /** The input figure leaves cached tokens out. They have figures of their own, to be added. */
  readonly addCached: boolean;
}

export interface Likeness {
  similar?: boolean;
}

/** One agent in one setup. */
export interface Agent {
  readonly id: string;
  /** Whether the row has one of its good values, or the value that is named. */
  supports(row: Row, value?: string | boolean | null): Answer;
  resumePlan(): ResumePlan;
  /** A swap from this agent onto another, with a warning for each that cannot come back. */
  swapPlan(destination: Agent): SwapPlan;
  clonePlan(): ClonePlan;
  /** Whether a picture in a prompt reaches the model. */
  acceptsImage(options?: { withUri?: boolean; unknownModel?: boolean }): Answer;
  /** Whether input can join a running turn. The value lists the ways. */
  canSteer(): Answer;
  /** Whether a cancel ends the turn, and with `toolRunning` also the command. */
  canCancel(options?: { toolRunning?: boolean }): CancelAnswer;
  /**
   * Whether a shell command runs with no query. The default mode is a new session's.
   * A command that was not tried is unknown, unless `similar` lets others speak for it.
   */
  runsUnasked(command: string, mode?: string | null, options?: Likeness): Answer;
  runsUnasked(command: string, options: Likeness): Answer;
  /** Whether an MCP server that the client passes is called, and if asked after a resume. */
  acceptsMcpServer(transport: string, options?: { afterResume?: boolean }): Answer;
  /** Whether one file reaches the model of this agent and of the others. It is the value. */
  instructionsFile(...others: Agent[]): Answer;
  /** Whether a second session works in the same process, during the first one's turn. */
  canShareProcess(): Answer;
  usagePlan(): UsagePlan;
}

export function agentOf(query: Query, rows: Rows): Agent {
  function supports(row: Row, value: string | boolean | null = null): Answer {
    checkWord("row", row, Object.keys(rows));
    if (value !== null) checkValue(row, rows[row]!, value);
    return answerTo(query, row, (result) => judgeRow(result, row, rows[row]!, value));
  }

  function bestWay(row: Row): { answer: Answer; way: string | null } {
    const answer = supports(row);
    const way = rows[row]!.yes.find((one) => supports(row, one).yes) ?? null;
    if (!answer.yes || way !== null) return { answer, way };
    return { answer: doubted(answer, say("NO_ONE_WAY", { ...answer })), way };
  }

  /** A gap in a history must not hide a hazard that was seen beside it. */
  function warning([row, word, text]: Hazard, found: Answer): string {
    if (!(found.unknown && found.applies && rowByRow(query))) return found.yes ? text : "";
    const near = nearby(query, row).filter((it) => judgeRow(it, row, rows[row]!, word).yes);
    const seen = aFew(near.map((result) => result.version), ", ");
    return seen && say("SEEN_NEARBY", { warning: text, versions: seen });
  }

  function resumePlan(): ResumePlan {
    const { answer, way } = bestWay("resume");
    const surface = query.setup.surface;
    const seen = new Map(SETTINGS.map((it) => [it, supports(`restore.${it}` as Row)]));
    for (const [setting, row, word, ...stays] of OPTIONAL_SETTINGS) {
      if (supports(row, word).yes) seen.set(setting, supports(...stays));
    }
    const kept = (setting: Setting): Answer =>
      way === "native" && (surface == null || ACP_SURFACES.includes(surface))
        ? unknown(say("NOT_THROUGH_THE_CLI"))
        : seen.get(setting)!;
    const settings = [...seen.keys()];
    const setAgain = settings.filter((setting) => kept(setting).applies && !kept(setting).yes);
    const unverified = setAgain.filter((setting) => kept(setting).unknown);
    const hazards = RESUME_HAZARDS.map(([row, word]) => supports(row, word));
    const warnings = RESUME_HAZARDS.map((it, n) => warning(it, hazards[n]!)).filter(Boolean);
    const parts = [...settings.map(kept), ...hazards];
    return { answer: restingOn(answer, parts), way, setAgain, unverified, warnings };
  }

  function runsUnasked(
    command: string,
    mode: string | null | Likeness = null,
    options: Likeness = {},
  ): Answer {
    if (mode !== null && typeof mode === "object" && !Array.isArray(mode)) {
      return runsUnasked(command, null, mode);
    }
    checkType("command", command, "string");
    if (mode !== null) checkType("mode", mode, "string");
    checkOptions(options, ["similar"]);
    checkType("similar", options.similar ?? false, "boolean");
    const seen = runs(command, mode as string | null, false);
    if (!(options.similar && seen.unknown)) return seen;
    const alike = runs(command, mode as string | null, true);
    return alike.basis && alike.reason !== seen.reason ? { ...alike, basis: "similar" } : alike;
  }

  function runs(command: string, wantedMode: string | null, similar: boolean): Answer {
    const inMode = (name: string | null): Answer =>
      answerTo(query, "auto_run", (result) => judgeCommand(result, command, name, similar));
    if (wantedMode !== null || !rowByRow(query)) return inMode(wantedMode);
    // The initial mode and the grid may each come from other versions.
    const initial = supports("initial_mode");
    const mode = typeof initial.value === "string" ? initial.value : null;
    const answer = inMode(mode);
    // With no one mode, each result is judged in its own. That must leave no mode out.
    const modes = nearby(query, "initial_mode").filter((it) => it.cells["initial_mode"]);
    const seen = answer.basis === "observed" && initial.basis === "observed";
    const paired = seen && modes.every((result) => drilled(result, "auto_run"));
    if (mode !== null || paired || modes.length === 0 || !answer.applies) {
      return restingOn(answer, [initial]);
    }
    return unknown(say("INITIAL_MODE_UNKNOWN", { ...initial }));
  }

  return {
    id: query.agent,
    supports,
    resumePlan,
    swapPlan(other) {
      checkAgent("destination", other);
      const source = resumePlan();
      const destination = other.resumePlan();
      const warnings = [...swapBack(query.agent, source), ...swapBack(other.id, destination)];
      return { source, destination, warnings };
    },
    clonePlan() {
      const { answer, way } = bestWay("fork_history");
      if (way === null) return { answer, way, carries: answer.no ? "nothing" : null, setAgain: [] };
      const kept = SETTINGS.map((it) => supports(`fork.${it}` as Row));
      const lost = kept.map((it) => way !== "fork" || (it.applies && !it.yes));
      return {
        answer: restingOn(answer, way === "fork" ? kept : []),
        way,
        carries: way === "replay" ? "text" : "history",
        setAgain: SETTINGS.filter((_, n) => lost[n]),
      };
    },
    acceptsImage(options = {}) {
      checkOptions(options, ["withUri", "unknownModel"]);
      return allOf([
        supports("images"),
        ...(options.withUri ? [supports("images.with_uri")] : []),
        ...(options.unknownModel ? [supports("images.unknown_model")] : []),
      ]);
    },
    canSteer: () => supports("steering"),
    canCancel(options = {}) {
      checkOptions(options, ["toolRunning"]);
      const tool = options.toolRunning ? [supports("interrupt.tool")] : [];
      const warnings = CANCEL_HAZARDS.map((it) => warning(it, supports(it[0], it[1])));
      return { ...allOf([supports("interrupt"), ...tool]), warnings: warnings.filter(Boolean) };
    },
    runsUnasked,
    acceptsMcpServer(transport, options = {}) {
      checkType("transport", transport, "string");
      checkOptions(options, ["afterResume"]);
      const tried = rows["mcp"]!.words;
      if (!tried.includes(transport)) {
        return unknown(say("OTHER_TRANSPORT", { transport, drilled: tried.join(", ") }));
      }
      const called = supports("mcp", transport);
      if (!(options.afterResume && called.yes)) return called;
      const again = supports("restore.mcp");
      if (again.no && tried.every((way) => supports("mcp", way).yes)) {
        const reason = say("WHICH_TRANSPORT", { ...again });
        return restingOn(doubted(again, reason, again.value), [called]);
      }
      return restingOn(again, [called]);
    },
    instructionsFile(...others) {
      for (const other of others) checkAgent("other", other);
      const reads = (file: string): Answer[] =>
        [{ supports }, ...others].map((agent) => agent.supports("instructions", file));
      const files = rows["instructions"]!.yes;
      const file = files.find((one) => reads(one).every((answer) => answer.yes));
      if (file !== undefined) return together(reads(file), file);
      const failures = files.map((one) => allOf(reads(one)));
      const doubt = failures.find((answer) => answer.unknown);
      return doubt ? { ...doubt, value: null } : together(failures, null);
    },
    canShareProcess: () => supports("sessions.parallel"),
    usagePlan() {
      const answer = supports("usage");
      const method = own(USAGE_METHODS, String(answer.value)) ?? null;
      if (answer.yes && method === null) {
        const doubt = doubted(answer, say("NO_ONE_METHOD", { ...answer }));
        return { answer: doubt, method, addCached: false };
      }
      const cached = supports("usage.cached");
      const addCached = cached.value === "apart";
      if (!answer.yes) return { answer, method, addCached };
      const exact = allOf([answer, cached]);
      return { answer: exact, method: cached.no ? "lower_bound" : method, addCached };
    },
  };
}

/** Answers of one state, as one. */
function together(answers: Answer[], value: Value | null): Answer {
  const reason = distinct(answers.map((answer) => answer.reason)).join("; ");
  return { ...restingOn(answers[0]!, answers), reason, value };
}

export function checkWord(what: string, word: unknown, words: readonly unknown[]): void {
  if (!words.includes(word)) {
    throw new RangeError(`unknown ${what} '${String(word)}'. Choose from: ${words.join(", ")}.`);
  }
}

/** At once, for callers without a compiler: the string "false" is truthy. */
export function checkType(what: string, given: unknown, kind: "string" | "boolean" | "number") {
  if (typeof given !== kind) {
    throw new TypeError(`${what} must be a ${kind}, not ${JSON.stringify(given)}`);
  }
}

export function checkOptions(options: object, names: readonly string[]): void {
  for (const name of Object.keys(options)) checkWord("option", name, names);
}

function checkAgent(what: string, given: Agent): void {
  if (typeof given?.resumePlan !== "function") {
    const shown = JSON.stringify(given);
    throw new TypeError(`${what} must be an agent from matrix.agent(name), not ${shown}`);
  }
}

function swapBack(agent: string, { answer }: ResumePlan): string[] {
  if (answer.yes) return [];
  return [say(answer.no ? "SWAP_WILL_START_OVER" : "SWAP_MAY_START_OVER", { ...answer, agent })];
}

function checkValue(row: Row, { shape, words }: RowMeaning, value: string | boolean): void {
  if (shape === "choice" || shape === "ways") {
    checkWord(`value of ${row}`, value, words);
  } else if (shape === "grid" || (typeof value === "boolean") !== (shape === "flag")) {
    throw new RangeError(`${row} cannot have the value '${String(value)}'`);
  }
}
