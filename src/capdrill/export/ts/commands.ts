/** command -> outcome */
type Tried = Record<string, string | null>;

function judgeCommand(result: Result, command: string, wantedMode: string | null): Answer {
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
  const answer = judgeText(command, tried);
  return answerOf(answer.state, `in mode ${mode}, ${answer.reason}`, answer.value);
}

function judgeText(command: string, tried: Tried): Answer {
  const text = trimmed(command);
  if (own(tried, text) !== undefined) return outcomeOf(text, tried);
  const segments = parse(command);
  if (!segments) return unknown("the command is not a short pipeline or list of literal words");
  const answers = segments.map((segment) => judgeSegment(segment, tried));
  if (answers.length === 1) return answers[0]!;
  const doubt = answers.find((answer) => answer.unknown);
  if (doubt) return doubt;
  const odd = surprise(tried);
  if (odd) return unknown(`\`${odd}\` did not fare as its parts do, so parts prove nothing`);
  const runs = answers.every((answer) => answer.yes);
  const lack = unproven(segments, runs, tried);
  if (lack) return unknown(`${lack}, so parts prove nothing`);
  if (runs) {
    return known(true, answers.map((answer) => answer.reason).join(" and "), "ran");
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
    const parts = parse(text) ?? [];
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
      const parts = parse(text) ?? [];
      if (parts.length < 2 || tried[text] === null) return false;
      const alone = parts.map(({ words }) => judgeSegment({ after: "", words }, tried).value);
      const stopped = alone.some((outcome) => outcome !== "ran" && outcome !== null);
      return stopped === (tried[text] === "ran");
    });
}

/** What was never seen, and would have to be for the parts to speak for the whole. */
function unproven(segments: Segment[], runs: boolean, tried: Tried): string | undefined {
  const seen = Object.entries(tried)
    .map(([text, outcome]) => ({ outcome, joins: joinsOf(parse(text) ?? []) }))
    .filter(({ outcome, joins }) => outcome !== null && joins.length > 0);
  const untried = joinsOf(segments).find((join) => !seen.some(({ joins }) => joins.includes(join)));
  if (untried) return `no ${untried} was tried with a known outcome`;
  // It may stop them all, or look only at the first command.
  const proof = runs ? ["ran"] : ["asked", "blocked"];
  if (seen.some(({ outcome }) => proof.includes(outcome!))) return undefined;
  return `no pipeline or list was seen to ${runs ? "run" : "be stopped"}`;
}

function joinsOf(segments: Segment[]): string[] {
  return segments.slice(1).map(({ after }) => (after === "|" ? "pipeline" : "list"));
}

function outcomeOf(command: string, tried: Tried): Answer {
  const outcome = tried[command];
  if (outcome == null) return unknown(`the outcome of \`${command}\` is unknown`);
  if (outcome === "reviewed") {
    return unknown(`\`${command}\` was left to a model's review`, outcome);
  }
  if (own(SAID, outcome) === undefined) {
    return unknown(`\`${command}\` has the outcome ${outcome}, which is new to this reader`);
  }
  return known(outcome === "ran", `\`${command}\` ${SAID[outcome]}`, outcome);
}
