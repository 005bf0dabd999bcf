/** How the gateway runs the agent. Results that fit must all agree, or the answer is unknown. */
export interface Setup {
  version?: string | null | undefined;
  surface?: Surface | null | undefined;
  profile?: string | null | undefined;
  model?: Model | null | undefined;
  platform?: string | null | undefined;
  engine?: string | null | undefined;
  root?: boolean | null | undefined;
  /** If `version` was never drilled, let the versions that were speak for it. */
  anyVersion?: boolean | undefined;
}

/** Which results may be used at all. */
export interface Trust {
  /** null accepts a result of any age. */
  maxAgeDays?: number | null;
  allowFakes?: boolean;
  /** Like "2026-12-25". Without it the clock is read for each question. */
  today?: string;
}

type Part = Exclude<keyof Setup, "anyVersion">;

interface RowMeaning {
  shape: "flag" | "choice" | "ways" | "text" | "grid";
  words: string[];
  yes: string[];
  ranks: unknown[][];
}

interface Cell {
  value: Value | null;
  reason: string;
  untried: string[];
  started: Record<string, Record<string, boolean>>;
}

interface Result extends Record<Part, string | boolean | null> {
  id: string;
  label: string;
  fake: boolean;
  observed_on: string;
  cells: Record<string, Cell>;
  not_applicable: Record<string, string>;
}

interface Question {
  agent: string;
  setup: Setup;
  trust: Trust;
}

const DAY_MS = 86400000;
/** How the command line and the reports join these parts to an agent's name. */
const MARKS: Record<string, Part> = { "/": "surface", "@": "version", "+": "profile" };

/** A record's own entry: "constructor" is not a mode. */
function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.prototype.hasOwnProperty.call(record, key) ? record[key] : undefined;
}

function distinct<T>(items: T[]): T[] {
  return items.filter((item, at) => items.indexOf(item) === at);
}

function same(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

function show(value: unknown): string {
  return Array.isArray(value) ? value.join(", ") || "none" : String(value ?? "unrecorded");
}

function agentId(name: string): string {
  checkType("agent", name, "string");
  const folded = name.trim().toLowerCase();
  return own(GATEWAY_NAMES, folded) ?? folded;
}

function checkWord(what: string, word: unknown, words: readonly unknown[]): void {
  if (!words.includes(word)) {
    throw new RangeError(`unknown ${what} '${String(word)}'. Choose from: ${words.join(", ")}.`);
  }
}

/** At once, for callers without a compiler: the string "false" is truthy. */
function checkType(what: string, given: unknown, kind: "string" | "boolean" | "number"): void {
  if (typeof given !== kind) {
    throw new TypeError(`${what} must be a ${kind}, not ${JSON.stringify(given)}`);
  }
}

function checkOptions(options: object, names: readonly string[]): void {
  for (const name of Object.keys(options)) checkWord("option", name, names);
}

function checkTrust(trust: Trust): void {
  checkOptions(trust, ["maxAgeDays", "allowFakes", "today"]);
  const { maxAgeDays, allowFakes, today } = trust;
  if (allowFakes !== undefined) checkType("allowFakes", allowFakes, "boolean");
  if (maxAgeDays != null) {
    checkType("maxAgeDays", maxAgeDays, "number");
    if (!(maxAgeDays >= 0)) throw new RangeError("maxAgeDays must be 0 or more, or null.");
  }
  if (today !== undefined) {
    checkType("today", today, "string");
    if (!/^\d{4}-\d\d-\d\d$/.test(today) || Number.isNaN(Date.parse(today))) {
      throw new RangeError(`today must be like 2026-12-25, not '${today}'`);
    }
  }
}

function checkSetup(setup: Setup): void {
  for (const [part, given] of Object.entries(setup)) {
    checkWord("part of a setup", part, [...PARTS, "anyVersion"]);
    const flag = part === "root" || part === "anyVersion";
    if (given != null) checkType(part, given, flag ? "boolean" : "string");
  }
  if (setup.surface != null) checkWord("surface", setup.surface, SURFACES);
  if (setup.model != null) checkWord("model", setup.model, MODELS);
}

/** The answer that all the fitting results agree on. */
function consult(question: Question, judge: (result: Result) => Answer): Answer {
  const results = fitting(question);
  if (typeof results === "string") return unknown(results);
  const answers = results.map(judge);
  const first = answers[0]!;
  if (answers.some((answer) => answer.state !== first.state)) {
    const sides = results.map((r, n) => `${answers[n]!.state} for ${located(r)}`);
    return unknown(`the results differ, so name the setup: ${sides.join("; ")}`);
  }
  let reason = distinct(results.map((r, n) => `${r.label}: ${answers[n]!.reason}`)).join("; ");
  const version = question.setup.version;
  if (version != null && version !== results[0]!.version) {
    reason = `carried over to ${version} from ${reason}`;
  }
  const agreed = answers.every((answer) => same(answer.value, first.value));
  const value = agreed ? (JSON.parse(JSON.stringify(first.value)) as Value | null) : null;
  return answerOf(first.state, reason, value, answers.some((answer) => answer.applies));
}

/** The results that speak for the setup, or the reason why there are none. */
function fitting({ agent, setup, trust }: Question): Result[] | string {
  let results = RESULTS.filter((result) => result.id.toLowerCase() === agent);
  if (results.length === 0) return `the matrix has no agent ${agent}${nameHint(agent)}`;
  results = results.filter((result) => trust.allowFakes || !result.fake);
  if (results.length === 0) return `the results for ${agent} come from a fake`;
  for (const part of PARTS) {
    const wanted = setup[part] ?? DEFAULTS[part];
    const fit = results.filter((result) => wanted === undefined || wanted === result[part]);
    if (fit.length > 0) {
      results = fit;
    } else if (!(part === "version" && setup.anyVersion)) {
      const drilled = distinct(results.map((result) => show(result[part]))).join(", ");
      const bare = part === "engine" && !String(wanted).includes(" ");
      const hint = bare ? "; an engine is written as its name, a space and its version" : "";
      return `${agent} was not drilled with ${part} ${show(wanted)}, only with ${drilled}${hint}`;
    }
  }
  const fresh = results.filter((result) => !outdated(result, trust));
  // An outdated setup may be the caller's, so only a fresh drill of that same setup replaces it.
  const old = results.find((r) => !fresh.some((one) => PARTS.every((p) => one[p] === r[p])));
  if (!old) return fresh;
  const hint = fresh.length > 0 ? "; name the setup to leave it out" : "";
  return `${located(old)} was observed on ${old.observed_on}, ${outdated(old, trust)}${hint}`;
}

function nameHint(agent: string): string {
  const [name, ...rest] = agent.split(/(?=[/@+])/);
  if (rest.length === 0 || own(MARKS, agent.charAt(0))) return "";
  const parts = rest.map((part) => `${MARKS[part.charAt(0)]}="${part.slice(1)}"`);
  return `; ask about ${name} with ${parts.join(", ")}`;
}

function located(result: Result): string {
  return `${result.label} on ${result.platform}${result.root ? " as root" : ""}`;
}

function outdated(result: Result, { maxAgeDays = MAX_AGE_DAYS, today }: Trust): string {
  if (maxAgeDays === null) return "";
  const now = today === undefined ? Date.now() : Date.parse(today);
  const age = Math.floor((now - Date.parse(result.observed_on)) / DAY_MS);
  if (age < -1) return "which is in the future"; // one day ahead is another time zone
  return age <= maxAgeDays ? "" : `which is stale after ${maxAgeDays} days`;
}

/** The unknown that stands for a row without a value. */
function gap(result: Result, row: Row): Answer | undefined {
  const absent = own(result.not_applicable, row);
  if (absent !== undefined) {
    return answerOf("unknown", `${row} does not apply: ${absent}`, null, false);
  }
  const cell = own(result.cells, row);
  if (!cell) return unknown(`${row} was not drilled`);
  if (cell.value !== null) return undefined;
  return unknown(`${row} is unknown: ${cell.reason || "no reason given"}`);
}

function judgeRow(result: Result, row: Row, wanted: string | boolean | null): Answer {
  const missing = gap(result, row);
  if (missing) return missing;
  const cell = result.cells[row]!;
  const value = cell.value!;
  if (ROWS[row].shape === "grid") {
    return unknown(`${row} depends on the mode and the command, so ask about those`, value);
  }
  const fact = `${row} is ${show(value)}`;
  if (typeof value === "boolean") return known(value === (wanted !== false), fact, value);
  const good: unknown[] = wanted === null ? ROWS[row].yes : [wanted];
  if (good.length === 0) {
    return unknown(`${fact}, which is neither a yes nor a no: name a value`, value);
  }
  const words: unknown[] = Array.isArray(value) ? value : [value];
  if (words.some((word) => good.includes(word))) return known(true, fact, value);
  const untried = cell.untried.filter((way) => good.includes(way));
  if (untried.length > 0) {
    return unknown(`${fact}, but ${untried.join(", ")} could not be tried`, value);
  }
  const unranked = words.filter((word) => !ROWS[row].ranks.some((group) => group.includes(word)));
  if (wanted === null && unranked.length > 0) {
    return unknown(`${fact}, and the matrix does not say what ${show(unranked)} means`, value);
  }
  return known(false, fact, value);
}
