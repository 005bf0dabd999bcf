export type Setting = "mode" | "model";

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

export type UsageMethod = "sum" | "difference" | "lower_bound" | "unusable";

/** How to get a turn's input tokens. The answer is yes if the result is exact. */
export interface UsagePlan {
  readonly answer: Answer;
  readonly method: UsageMethod | null;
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
  canCancel(options?: { toolRunning?: boolean }): Answer;
  /** Whether a shell command runs with no question. The default mode is a new session's. */
  runsUnasked(command: string, mode?: string | null): Answer;
  /** Whether a server that the client passes is called, and also when passed on a resume. */
  acceptsMcpServer(transport: string, options?: { afterResume?: boolean }): Answer;
  /** Whether one file reaches the model of this agent and of the others. It is the value. */
  instructionsFile(...others: Agent[]): Answer;
  /** Whether a second session works in the same process, during the first one's turn. */
  canShareProcess(): Answer;
  usagePlan(): UsagePlan;
}

export interface Matrix {
  /** An agent by capdrill's name or a gateway's. One that was not drilled answers unknown. */
  agent(name: string, setup?: Setup): Agent;
  supports(agent: string, row: Row, options?: Setup & { value?: string | boolean }): Answer;
  /** The setups in which an agent was drilled, each as `agent` and `supports` take it. */
  setups(agent: string): Setup[];
}

/** The matrix that this module was exported from. */
export function load(trust: Trust = {}): Matrix {
  checkTrust(trust);
  function agent(name: string, setup: Setup = {}): Agent {
    checkSetup(setup);
    return agentOf({ agent: agentId(name), setup: { ...setup }, trust });
  }
  return {
    agent,
    supports: (name, row, { value, ...setup } = {}) => agent(name, setup).supports(row, value),
    setups: (name) =>
      RESULTS.filter((r) => r.id.toLowerCase() === agentId(name))
        .filter((r) => trust.allowFakes || !r.fake)
        .map((r) => Object.fromEntries(PARTS.map((part) => [part, r[part]])) as Setup),
  };
}

function agentOf(question: Question): Agent {
  function supports(row: Row, value: string | boolean | null = null): Answer {
    checkWord("row", row, Object.keys(ROWS));
    if (value !== null) checkValue(row, value);
    return consult(question, (result) => judgeRow(result, row, value));
  }

  function bestWay(row: Row): { answer: Answer; way: string | null } {
    const answer = supports(row);
    const way = ROWS[row].yes.find((one) => supports(row, one).yes) ?? null;
    if (answer.yes && way === null) {
      return { answer: unknown(`no one way works in all of these: ${answer.reason}`), way };
    }
    return { answer, way };
  }

  function resumePlan(): ResumePlan {
    const { answer, way } = bestWay("resume");
    const surface = question.setup.surface;
    const kept = (setting: Setting): Answer =>
      way === "native" && (surface == null || ACP_SURFACES.includes(surface))
        ? unknown("it was not drilled through the vendor's CLI")
        : supports(setting === "mode" ? "restore.mode" : "restore.model");
    const setAgain = SETTINGS.filter((setting) => kept(setting).applies && !kept(setting).yes);
    const unverified = setAgain.filter((setting) => kept(setting).unknown);
    const hazards = RESUME_HAZARDS.filter(([row, word]) => supports(row, word).yes);
    return { answer, way, setAgain, unverified, warnings: hazards.map(([, , text]) => text) };
  }

  return {
    id: question.agent,
    supports,
    resumePlan,
    swapPlan(other) {
      checkAgent("destination", other);
      const source = resumePlan();
      const destination = other.resumePlan();
      const warnings = [...swapBack(question.agent, source), ...swapBack(other.id, destination)];
      return { source, destination, warnings };
    },
    clonePlan() {
      const { answer, way } = bestWay("fork_history");
      if (way === null) return { answer, way, carries: answer.no ? "nothing" : null, setAgain: [] };
      const setAgain = SETTINGS.filter((setting) => {
        const kept = supports(setting === "mode" ? "fork.mode" : "fork.model");
        return way !== "fork" || (kept.applies && !kept.yes);
      });
      return { answer, way, carries: way === "replay" ? "text" : "history", setAgain };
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
      return allOf([supports("interrupt"), ...tool]);
    },
    runsUnasked(command, mode = null) {
      checkType("command", command, "string");
      if (mode !== null) checkType("mode", mode, "string");
      return consult(question, (result) => judgeCommand(result, command, mode));
    },
    acceptsMcpServer(transport, options = {}) {
      checkType("transport", transport, "string");
      checkOptions(options, ["afterResume"]);
      const drilled = ROWS.mcp.words;
      if (!drilled.includes(transport)) {
        return unknown(`the transport ${transport} is not drilled, only ${drilled.join(", ")}`);
      }
      const called = supports("mcp", transport);
      if (!(options.afterResume && called.yes)) return called;
      const again = supports("restore.mcp");
      if (again.no && drilled.every((way) => supports("mcp", way).yes)) {
        return unknown(`${again.reason}, for one transport or for both`, again.value);
      }
      return again;
    },
    instructionsFile(...others) {
      for (const other of others) checkAgent("other", other);
      const reads = (file: string): Answer[] =>
        [{ supports }, ...others].map((agent) => agent.supports("instructions", file));
      const files = ROWS.instructions.yes;
      const file = files.find((one) => reads(one).every((answer) => answer.yes));
      if (file !== undefined) return known(true, reasons(reads(file)), file);
      const failures = files.map((one) => allOf(reads(one)));
      const doubt = failures.find((answer) => answer.unknown);
      return doubt ? { ...doubt, value: null } : answerOf("no", reasons(failures), null);
    },
    canShareProcess: () => supports("sessions.parallel"),
    usagePlan() {
      const answer = supports("usage");
      const method = own(USAGE_METHODS, String(answer.value)) ?? null;
      if (answer.yes && method === null) {
        return { answer: unknown(`no one method fits all of these: ${answer.reason}`), method };
      }
      return { answer, method };
    },
  };
}

function reasons(answers: Answer[]): string {
  return distinct(answers.map((answer) => answer.reason)).join("; ");
}

function checkAgent(what: string, given: Agent): void {
  if (typeof given?.resumePlan !== "function") {
    const shown = JSON.stringify(given);
    throw new TypeError(`${what} must be an agent from matrix.agent(name), not ${shown}`);
  }
}

function swapBack(agent: string, { answer }: ResumePlan): string[] {
  if (answer.yes) return [];
  return [`A swap back to ${agent} ${answer.no ? "will" : "may"} start over (${answer.reason}).`];
}

function checkValue(row: Row, value: string | boolean): void {
  const { shape, words } = ROWS[row];
  if (shape === "choice" || shape === "ways") {
    checkWord(`value of ${row}`, value, words);
  } else if (shape === "grid" || (typeof value === "boolean") !== (shape === "flag")) {
    throw new RangeError(`${row} cannot have the value '${String(value)}'`);
  }
}
