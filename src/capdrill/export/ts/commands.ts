// Whether a command runs unasked: as it was seen to, or on request as similar commands did.

import { allOf, type Answer, answerOf, known, unknown, withoutValue } from "./answer.js";
import { distinct, own, remembered, same } from "./collections.js";
import {
  COMMAND_LINES, DATA_PROGRAMS, DEFAULT_MODE, FATES, GUARDED, MAX_LENGTH, NAME, NUMBER, PLAIN, RUNS,
  STARTED, TOKEN, UNRECORDED,
} from "./data.js";
import { fill, say } from "./reasons.js";
import type { Grid, Result } from "./records.js";

/** One simple command. Words keep their quotes, since agents match on the text. */
interface Segment {
  after: string;
  words: string[];
}

/** command -> fate: its outcome, STARTED or UNRECORDED */
type Tried = Record<string, string | null>;

const PARSED = new Map<string, Segment[]>();

/** The segments of a command that was tried. None if it is not understood. */
function partsOf(text: string): Segment[] {
  return remembered(PARSED, text, () => parse(text) ?? []);
}

/** What one result says of a command. Without a mode, in that of a new session. */
export function judgeCommand(
  result: Result,
  command: string,
  wanted: string | null,
  similar: boolean,
): Answer {
  const noGrid = withoutValue(result, "auto_run");
  if (noGrid) return noGrid;
  const grid = result.cells["auto_run"]!.value as Grid;
  const modes = Object.keys(grid).sort();
  const initial = result.cells["initial_mode"];
  const noInitial = withoutValue(result, "initial_mode");
  const modeless = COMMAND_LINES.includes(result.surface) || same(modes, [DEFAULT_MODE]);
  if (wanted === null && noInitial && (initial || !modeless)) return noInitial;
  const mode = wanted ?? (noInitial ? DEFAULT_MODE : (initial!.value as string));
  const tried = own(grid, mode);
  if (!tried) return unknown(say("OTHER_MODE", { mode, drilled: modes.join(", ") }));
  const starts = own(result.cells["auto_run"]!.started, mode) ?? {};
  const answer = judgeText(trimmed(command), fates(tried, starts), similar);
  return answerOf(answer.state, say("IN_MODE", { ...answer, mode }), answer.value);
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
  if (!similar) return unknown(say("NOT_TRIED"));
  const segments = parse(command);
  if (!segments) return unknown(say("NOT_LITERAL"));
  const answers = segments.map((segment) => judgeSegment(segment, tried));
  if (answers.length === 1) return answers[0]!;
  const doubt = answers.find((answer) => answer.unknown);
  if (doubt) return doubt;
  const odd = surprise(tried);
  if (odd) return unknown(say("UNLIKE_ITS_PARTS", { command: odd }));
  const lack = unproven(segments, answers, tried);
  if (lack) return unknown(lack);
  if (answers.every((answer) => answer.yes)) {
    const value = answers.find((answer) => answer.value !== "ran")?.value ?? "ran";
    return known(true, answers.map((answer) => answer.reason).join(" and "), value);
  }
  const asked = answers.find((answer) => answer.value === "asked");
  if (!asked && segments.some(({ after }) => after === "||")) {
    return unknown(say("MAY_NOT_BE_REACHED"));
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
  const command = segment.words.join(" ");
  if (alike.length === 0) return unknown(say("NOTHING_ALIKE", { command }));
  if (distinct(alike.map((text) => tried[text])).length > 1) {
    return unknown(say("ALIKE_DIFFER", { command }));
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
    const name = separator === "\n" ? say("NEWLINE") : `\`${separator}\``;
    const stopped = lists.filter(({ fate }) => fate === stop);
    if (answers.every((answer) => answer.yes)) {
      if (!lists.some(({ fate }) => RUNS.includes(fate))) {
        return say("SEPARATOR_NEVER_RAN", { separator: name });
      }
    } else if (!stopped.some(({ parts }) => answers[0]!.no || alone(parts[0]!, tried).yes)) {
      return say("SEPARATOR_NEVER_STOPPED", { separator: name });
    }
  }
  return undefined;
}

function alone({ words }: Segment, tried: Tried): Answer {
  return judgeSegment({ after: "", words }, tried);
}

function outcomeOf(command: string, tried: Tried): Answer {
  const fate = tried[command];
  if (fate == null) return unknown(say("NO_OUTCOME", { command }));
  const meaning = own(FATES, fate);
  if (!meaning) return unknown(say("NEW_OUTCOME", { command, outcome: fate }));
  const [state, reason, value] = meaning;
  return answerOf(state, fill(reason, { command }), value);
}

function trimmed(command: string): string {
  let start = 0;
  let end = command.length;
  while (start < end && " \t\n".includes(command.charAt(start))) start++;
  while (start < end && " \t\n".includes(command.charAt(end - 1))) end--;
  return command.slice(start, end);
}

function fullMatch(pattern: string, word: string): boolean {
  return new RegExp(`^(?:${pattern})$`).test(word);
}

/** The simple commands of a pipeline or list, or null if there is anything else in it. */
function parse(command: string): Segment[] | null {
  const text = trimmed(command);
  if (text.length > MAX_LENGTH) return null;
  const token = new RegExp(TOKEN, "y");
  let last: Segment = { after: "", words: [] };
  const segments = [last];
  while (token.lastIndex < text.length) {
    const match = token.exec(text);
    if (!match) return null;
    const [, word, operator] = match;
    if (word) {
      last.words.push(word);
    } else if (last.words.length > 0) {
      last = { after: operator!, words: [] };
      segments.push(last);
    } else if (operator !== "\n") {
      return null;
    }
  }
  return last.words.length > 0 ? segments : null;
}

/** The words with plain operands blanked out. Commands with one outline are alike. */
function outline(words: string[]): string[] {
  const program = words[0]!;
  if (fullMatch(DATA_PROGRAMS, program)) return [program, ...words.slice(1).map(blank)];
  if (program === "sed" && words.length === 4) return [...words.slice(0, 3), blank(words[3]!)];
  return words;
}

function blank(word: string): string {
  if (/^[0-9]+$/.test(word)) return NUMBER;
  return fullMatch(PLAIN, word) && !new RegExp(GUARDED).test(word.toLowerCase()) ? NAME : word;
}
