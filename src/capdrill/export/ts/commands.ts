/** command -> fate: its outcome, STARTED or UNRECORDED */
type Tried = Record<string, string | null>;

const PARSED = new Map<string, Segment[]>();

/** The segments of a command that was tried. None if it is not understood. */
function partsOf(text: string): Segment[] {
  return remembered(PARSED, text, () => parse(text) ?? []);
}

function judgeCommand(
  result: Result,
  command: string,
  wantedMode: string | null,
  similar: boolean,
): Answer {
  const noGrid = gap(result, "auto_run");
  if (noGrid) return noGrid;
  const grid = result.cells["auto_run"]!.value as Grid;
  const modes = Object.keys(grid).sort();
  const initial = result.cells["initial_mode"];
  const noInitial = gap(result, "initial_mode");
  const modeless = COMMAND_LINES.includes(result.surface) || same(modes, ["default"]);
  if (wantedMode === null && noInitial && (initial || !modeless)) return noInitial;
  const mode = wantedMode ?? (noInitial ? "default" : (initial!.value as string));
  const tried = own(grid, mode);
  if (!tried) return unknown(`mode ${mode} was not drilled, only ${modes.join(", ")}`);
  const starts = own(result.cells["auto_run"]!.started, mode) ?? {};
  const answer = judgeText(trimmed(command), fates(tried, starts), similar);
  return answerOf(answer.state, `in mode ${mode}, ${answer.reason}`, answer.value);
}

/** The outcomes in one mode, told apart by whether the command had started. */
function fates(outcomes: Tried, starts: Record<string, boolean>): Tried {
  const entries = Object.entries(outcomes).map(([command, outcome]) => {
    const started = own(starts, command);
    if (outcome !== null && outcome !== "ran" && started) return [command, STARTED];
    return [command, outcome === "blocked" && started === undefined ? UNRECORDED : outcome];
  });
  return Object.fromEntries(entries);
}

function judgeText(command: string, tried: Tried, similar: boolean): Answer {
  if (own(tried, command) !== undefined) return outcomeOf(command, tried);
  if (!similar) return unknown("the command was not tried; `run --commands` tries it");
  const segments = parse(command);
  if (!segments) return unknown("the command is not a short pipeline or list of literal words");
  const answers = segments.map((segment) => judgeSegment(segment, tried));
  if (answers.length === 1) return answers[0]!;
  const doubt = answers.find((answer) => answer.unknown);
  if (doubt) return doubt;
  const odd = surprise(tried);
  if (odd) return unknown(`\`${odd}\` did not fare as its parts do, so parts prove nothing`);
  const runs = answers.every((answer) => answer.yes);
  const lack = unproven(segments, answers, tried);
  if (lack) return unknown(`${lack}, so parts prove nothing`);
  if (runs) {
    const value = answers.find((answer) => answer.value !== "ran")?.value ?? "ran";
    return known(true, answers.map((answer) => answer.reason).join(" and "), value);
  }
  const asked = answers.find((answer) => answer.value === "asked");
  if (!asked && segments.some((segment) => segment.after === "||")) {
    return unknown("the part that is blocked may never be reached");
  }
  return asked ?? allOf(answers);
}

/** A part that was tried word for word speaks for itself. Else all that are alike must agree. */
function judgeSegment(segment: Segment, tried: Tried): Answer {
  const piped = segment.after === "|";
  const shape = outline(segment.words);
  // A filter in a pipeline is the same command without its file.
  const shapes = piped ? [shape, [...shape, NAME]] : [shape];
  const alike: string[] = [];
  for (const text of Object.keys(tried).sort()) {
    const parts = partsOf(text);
    if (parts.length === 1) {
      const words = parts[0]!.words;
      if (same(words, segment.words)) return outcomeOf(text, tried);
      if (shapes.some((one) => same(one, outline(words)))) alike.push(text);
    } else if (piped && tried[text] === "ran") {
      if (parts.some((p) => p.after === "|" && same(outline(p.words), shape))) alike.push(text);
    }
  }
  const written = segment.words.join(" ");
  if (alike.length === 0) return unknown(`nothing like \`${written}\` was tried`);
  if (distinct(alike.map((text) => tried[text])).length > 1) {
    return unknown(`commands like \`${written}\` did not all fare the same`);
  }
  return outcomeOf(alike[0]!, tried);
}

/** A pipeline or list which shows that this agent does not decide part by part. */
function surprise(tried: Tried): string | undefined {
  return Object.keys(tried)
    .sort()
    .find((text) => {
      const parts = partsOf(text);
      if (parts.length < 2 || tried[text] === null || tried[text] === UNRECORDED) return false;
      const each = parts.map((part) => alone(part, tried));
      if (RUNS.includes(tried[text])) return each.some((it) => it.no || it.value === "reviewed");
      return each.every((it) => it.yes);
    });
}

/** What was never seen, and would have to be for the parts to speak for the whole. */
function unproven(segments: Segment[], answers: Answer[], tried: Tried): string | undefined {
  const stop = answers.some((it) => it.no && it.value === "asked") ? "asked" : "blocked";
  for (const { after: separator } of segments.slice(1)) {
    const lists = Object.entries(tried)
      .map(([text, fate]) => ({ fate, parts: partsOf(text) }))
      .filter(({ parts }) => same(distinct(parts.slice(1).map((it) => it.after)), [separator]));
    const name = separator === "\n" ? "a newline" : `\`${separator}\``;
    const stopped = lists.filter(({ fate }) => fate === stop);
    if (answers.every((answer) => answer.yes)) {
      if (!lists.some(({ fate }) => RUNS.includes(fate))) {
        return `nothing with ${name} was seen to run`;
      }
    } else if (!stopped.some(({ parts }) => answers[0]!.no || alone(parts[0]!, tried).yes)) {
      return `nothing was seen to be stopped for what follows ${name}`;
    }
  }
  return undefined;
}

function alone({ words }: Segment, tried: Tried): Answer {
  return judgeSegment({ after: "", words }, tried);
}

function outcomeOf(command: string, tried: Tried): Answer {
  const fate = tried[command];
  if (fate == null) return unknown(`the outcome of \`${command}\` is unknown`);
  if (fate === "reviewed") return unknown(`\`${command}\` was left to a model's review`, fate);
  if (fate === UNRECORDED) {
    return unknown(`\`${command}\` was blocked, but may have started first`, "blocked");
  }
  if (own(SAID, fate) === undefined) {
    return unknown(`\`${command}\` has the outcome ${fate}, which is new to this reader`);
  }
  const value = fate === STARTED ? "blocked" : fate;
  return known(RUNS.includes(fate), `\`${command}\` ${SAID[fate]}`, value);
}
