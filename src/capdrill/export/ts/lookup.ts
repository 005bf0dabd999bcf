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
  /** If a row was not drilled in `version`, let the nearest versions speak for it. */
  infer?: boolean | undefined;
}

/** Which results may be used at all. */
export interface Trust {
  /** null accepts any age. Left out, a named release that was drilled as released never ages. */
  maxAgeDays?: number | null;
  allowFakes?: boolean;
  /** Like "2026-12-25". Without it the clock is read for each question. */
  today?: string;
}

type Part = Exclude<keyof Setup, "anyVersion" | "infer">;

interface RowMeaning {
  shape: "flag" | "choice" | "ways" | "text" | "grid";
  words: string[];
  yes: string[];
  ranks: unknown[][];
}

type Rows = Record<string, RowMeaning>;

interface Cell {
  value: Value | null;
  reason: string;
  untried: string[];
  started: Record<string, Record<string, boolean>>;
}

interface Result {
  id: string;
  surface: string;
  version: string;
  profile: string;
  engine: string | null;
  kind: string;
  model: string;
  platform: string;
  root: boolean | null;
  observed_on: string;
  as_of: string;
  /** Where it stands for several runs: each row's own `observed_on` and `as_of`. */
  row_days?: Record<string, [string, string]>;
  cells: Record<string, Cell>;
  not_applicable: Record<string, string>;
}

interface Question {
  agent: string;
  setup: Setup;
  /** The agent's. */
  results: Result[];
  trust: Trust;
  /** In a store, a result has only the rows that happened to be drilled in it. */
  sparse: boolean;
}

type Judge = (result: Result) => Answer;
type Key = (string | number | boolean)[];

const DAY_MS = 86400000;
/** How the command line and the reports join these parts to an agent's name. */
const MARKS: Record<string, Part> = { "/": "surface", "@": "version", "+": "profile" };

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

function checkSetup(setup: Setup, surfaces: string[]): void {
  for (const [part, given] of Object.entries(setup)) {
    checkWord("part of a setup", part, [...PARTS, "anyVersion", "infer"]);
    const flag = part === "root" || part === "anyVersion" || part === "infer";
    if (given != null) checkType(part, given, flag ? "boolean" : "string");
  }
  if (setup.surface != null) checkWord("surface", setup.surface, surfaces);
  if (setup.model != null) checkWord("model", setup.model, MODELS);
}

/** Whether each row may be answered from other results. */
function patchy({ sparse, setup }: Question): boolean {
  return sparse || (Boolean(setup.infer) && setup.version != null);
}

function drilled(result: Result, row: string): boolean {
  return own(result.cells, row) !== undefined || own(result.not_applicable, row) !== undefined;
}

function trusted(result: Result, trust: Trust): boolean {
  return trust.allowFakes || !(result.kind === "fake" || result.id.startsWith(FAKE_PREFIX));
}

/** The setup's results of every version and engine, or the reason why there are none. */
function inSetup({ agent, setup, results: all, trust }: Question): Result[] | string {
  if (all.length === 0) return `the matrix has no agent ${agent}${nameHint(agent)}`;
  let results = all.filter((result) => trusted(result, trust));
  if (results.length === 0) return `the results for ${agent} come from a fake`;
  for (const part of PARTS.slice(0, -2)) {
    const wanted = setup[part] ?? DEFAULTS[part];
    const fit = results.filter((result) => wanted === undefined || wanted === result[part]);
    if (fit.length === 0) return notDrilled(agent, part, wanted, results);
    results = fit;
  }
  return results;
}

function notDrilled(agent: string, part: Part, wanted: unknown, results: Result[]): string {
  const others = aFew(results.map((result) => show(result[part])), ", ");
  const bare = part === "engine" && !String(wanted).includes(" ");
  const hint = bare ? "; an engine is written as its name, a space and its version" : "";
  return `${agent} was not drilled with ${part} ${show(wanted)}, only with ${others}${hint}`;
}

/** Those that are not outdated, or the reason why they will not do. */
function fresh(results: Result[], trust: Trust, ageless: (it: Result) => boolean) {
  const fault = (result: Result) => outdated(result, trust, ageless(result));
  const usable = results.filter((result) => !fault(result));
  // An outdated setup may be the caller's, so only a fresh drill of that same setup replaces it.
  const renewed = (r: Result) => usable.some((one) => PARTS.every((p) => one[p] === r[p]));
  const old = results.find((result) => fault(result) && !renewed(result));
  if (!old) return usable;
  const hint = usable.length > 0 ? "; name the setup to leave it out" : "";
  return `${located(old)} was observed on ${old.observed_on}, ${fault(old)}${hint}`;
}

function nameHint(agent: string): string {
  const [name, ...rest] = agent.split(/(?=[/@+])/);
  if (rest.length === 0 || own(MARKS, agent.charAt(0))) return "";
  const parts = rest.map((part) => `${MARKS[part.charAt(0)]}="${part.slice(1)}"`);
  return `; ask about ${name} with ${parts.join(", ")}`;
}

function label({ id, surface, profile }: Result, version: string): string {
  const marked = (mark: string, word: string, usual = "") => (word === usual ? "" : mark + word);
  const where = marked("/", surface, DEFAULTS["surface"]);
  return id + where + marked("@", version) + marked("+", profile, DEFAULTS["profile"]);
}

function located(result: Result, version = result.version): string {
  return `${label(result, version)} on ${result.platform}${result.root ? " as root" : ""}`;
}

function outdated(result: Result, trust: Trust, ageless: boolean): string {
  const { maxAgeDays = MAX_AGE_DAYS, today } = trust;
  if (maxAgeDays === null) return "";
  const now = today === undefined ? Date.now() : Date.parse(today);
  const age = Math.floor((now - Date.parse(result.observed_on)) / DAY_MS);
  if (age < -1) return "which is in the future"; // one day ahead is another time zone
  return ageless || age <= maxAgeDays ? "" : `which is stale after ${maxAgeDays} days`;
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

function judgeRow(result: Result, row: Row, means: RowMeaning, wanted: unknown): Answer {
  const missing = gap(result, row);
  if (missing) return missing;
  const cell = result.cells[row]!;
  const value = cell.value!;
  if (means.shape === "grid") {
    return unknown(`${row} depends on the mode and the command, so ask about those`, value);
  }
  const fact = `${row} is ${show(value)}`;
  if (typeof value === "boolean") return known(value === (wanted !== false), fact, value);
  const good: unknown[] = wanted === null ? means.yes : [wanted];
  if (good.length === 0) {
    return unknown(`${fact}, which is neither a yes nor a no: name a value`, value);
  }
  const words: unknown[] = Array.isArray(value) ? value : [value];
  if (words.some((word) => good.includes(word))) return known(true, fact, value);
  const untried = cell.untried.filter((way) => good.includes(way));
  if (untried.length > 0) {
    return unknown(`${fact}, but ${untried.join(", ")} could not be tried`, value);
  }
  const unranked = words.filter((word) => !means.ranks.some((group) => group.includes(word)));
  if (wanted === null && unranked.length > 0) {
    return unknown(`${fact}, and the matrix does not say what ${show(unranked)} means`, value);
  }
  return known(false, fact, value);
}
