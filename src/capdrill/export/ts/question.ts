// A gateway's question about one agent, and the one answer that all the results that fit give.

import { type Answer, answerOf, unknown, weakest } from "./answer.js";
import { distinct, grouped, own, same, sortedBy } from "./collections.js";
import {
  type Basis, DEFAULTS, FAKE_PREFIX, MARKS, type Model, type Part, PARTS, type Row, SETUP,
  type Surface,
} from "./data.js";
import {
  ageFault, agreeing, atVersion, type Backing, inferredFrom, type Judge, nearest, neighbours,
  type Trust, Unbacked, withEngine,
} from "./lineage.js";
import { aFew, say, shown } from "./reasons.js";
import { drilled, type Result, type Through, type Value } from "./records.js";
import { engineVersion, inOrder, place, releaseOf, versionsIn, wordsIn } from "./versions.js";

/** How the gateway runs the agent. Results that fit must all agree, or the answer is unknown. */
export interface Setup {
  version?: string | null | undefined;
  surface?: Surface | null | undefined;
  profile?: string | null | undefined;
  model?: Model | null | undefined;
  platform?: string | null | undefined;
  engine?: string | null | undefined;
  root?: boolean | null | undefined;
  /** ID[@VERSION][+PROFILE] of a gateway that was drilled. Left out, only direct results answer. */
  through?: string | null | undefined;
  /** If `version` was never drilled, let the versions that were speak for it. */
  anyVersion?: boolean | undefined;
  /** If a row was not drilled in `version`, let the nearest versions speak for it. */
  infer?: boolean | undefined;
}

export interface Query {
  agent: string;
  setup: Setup;
  /** The agent's. */
  results: Result[];
  trust: Trust;
  sparse: boolean;
}

/** Whether two rows may be answered from different results. */
export function rowByRow({ sparse, setup }: Query): boolean {
  return sparse || (Boolean(setup.infer) && setup.version != null);
}

/** What all the results that speak for a row say, as `judge` reads each of them. */
export function answerTo(query: Query, row: Row, judge: Judge): Answer {
  let found: Backing[];
  try {
    found = backings(query, row, judge).map((backing) => fresh(query, backing, row));
  } catch (error) {
    if (error instanceof Unbacked) return unknown(error.message);
    throw error;
  }
  const results = found.flatMap((backing) => backing.results);
  const basis = weakest(found.map((backing) => backing.basis));
  const answers = results.map(judge);
  const first = answers[0]!;
  if (answers.some((answer) => answer.state !== first.state)) {
    const differ = unknown(say("RESULTS_DIFFER", { sides: sides(results, answers) }));
    return basis === "observed" ? { ...differ, basis } : differ;
  }
  let reason = aFew(results.map((r, n) => `${label(r)}: ${answers[n]!.reason}`), "; ");
  if (basis !== "observed") {
    const text = query.setup.version ?? "";
    const version = versionMeant(text, results) || text;
    reason = say(basis === "carried" ? "CARRIED" : "BETWEEN", { version, reason });
  }
  const agreed = answers.every((answer) => same(answer.value, first.value));
  const value = agreed ? (JSON.parse(JSON.stringify(first.value)) as Value | null) : null;
  const applies = answers.some((each) => each.applies);
  const answer = { ...answerOf(first.state, reason, value), applies };
  if (!results.some((result) => drilled(result, row))) return answer;
  return { ...answer, basis, inferredFrom: inOrder(found.flatMap(inferredFrom)) };
}

/** The results that come closest to the setup, whether or not they may answer for it. */
export function nearby(query: Query, row: Row): Result[] {
  const results = ifBacked(() => inSetup(query)) ?? [];
  const version = query.setup.version == null ? null : versionMeant(query.setup.version, results);
  if (version === null) return results.filter((result) => drilled(result, row));
  return grouped(results, lineageOf).flatMap((lineage) => nearest(lineage, version, row).flat());
}

export function trusted(result: Result, trust: Trust): boolean {
  const named = [result.id, gatewayOf(result)].some((name) => name.startsWith(FAKE_PREFIX));
  return trust.allowFakes || !(result.kind === "fake" || named);
}

/** Whether a result is through the gateway of that name, or without a name whether it is direct. */
export function isThrough({ through }: Result, name: string | null | undefined): boolean {
  if (through === null || name == null) return through === null && name == null;
  const profiles = [`+${through.profile}`, marked("+", through.profile, DEFAULTS["profile"])];
  const releases = [through.id, `${through.id}@${through.version}`];
  const names = releases.flatMap((it) => profiles.map((profile) => (it + profile).toLowerCase()));
  return names.includes(name.toLowerCase());
}

/** The agent's results through the gateway, or its direct ones. */
function onRoute({ agent, results, setup: { through: wanted } }: Query): Result[] {
  if (results.length === 0) throw new Unbacked(noSuchAgent(agent));
  const fit = results.filter((result) => isThrough(result, wanted));
  if (fit.length > 0) return fit;
  const others = aFew(results.map(gatewayOf).filter(Boolean), ", ");
  const reason = wanted == null ? "ONLY_THROUGH" : others ? "OTHER_GATEWAY" : "NO_GATEWAY";
  throw new Unbacked(say(reason, { agent, wanted, drilled: others }));
}

/** The results of the setup, in every version and with every engine. */
function inSetup(query: Query): Result[] {
  let results = onRoute(query).filter((result) => trusted(result, query.trust));
  if (results.length === 0) throw new Unbacked(say("ONLY_FAKES", { agent: query.agent }));
  for (const part of PARTS.filter((name) => name !== "version" && name !== "engine")) {
    const wanted = query.setup[part] ?? DEFAULTS[part];
    const fit = results.filter((result) => wanted === undefined || wanted === result[part]);
    if (fit.length === 0) throw new Unbacked(notDrilled(query, part, wanted, results));
    results = fit;
  }
  return results;
}

function ofEngine(query: Query, results: Result[]): Result[] {
  const fit = withEngine(results, query.setup.engine);
  if (fit.length > 0) return fit;
  throw new Unbacked(notDrilled(query, "engine", query.setup.engine, results));
}

/** The results that all have to agree, whatever their age. */
function backings(query: Query, row: Row, judge: Judge): Backing[] {
  const results = inSetup(query);
  const { version: text, anyVersion, infer } = query.setup;
  if (text == null) return [everyVersion(query, "observed", results, row)];
  const version = versionMeant(text, results);
  const exact = version === null ? [] : atVersion(results, version);
  if (infer && version && !isEngines(query, text, version, results)) {
    return inferred(query, results, version, row, judge);
  }
  const gap = !exact.some((result) => !query.sparse || drilled(result, row));
  if (anyVersion && gap) return [everyVersion(query, "carried", results, row)];
  if (exact.length === 0) throw new Unbacked(noSuchVersion(query, text, version, results));
  return [observed(query, exact, row)];
}

function everyVersion(query: Query, basis: Basis, all: Result[], row: Row): Backing {
  const results = ofEngine(query, all).filter((it) => drilled(it, row) || !rowByRow(query));
  if (results.length === 0) throw new Unbacked(say("IN_NO_VERSION", { row }));
  return { basis, results };
}

function observed(query: Query, exact: Result[], row: Row): Backing {
  const all = ofEngine(query, exact);
  // Another engine of the version may fill a gap, but not another platform.
  const covered = rowByRow(query) ? all.filter((it) => drilled(it, row)).map(lineageOf) : [];
  const results = all.filter((it) => drilled(it, row) || !covered.includes(lineageOf(it)));
  return { basis: "observed", results };
}

/** Each platform and user is inferred on its own, unless it drilled the row. */
function inferred(query: Query, all: Result[], version: string, row: Row, judge: Judge): Backing[] {
  const { engine, anyVersion } = query.setup;
  const lineages = grouped(all, lineageOf);
  const seen = atVersion(all, version).filter((it) => drilled(it, row)).map(lineageOf);
  const exact = atVersion(all, version).filter((it) => seen.includes(lineageOf(it)));
  const found = exact.length > 0 ? [observed(query, exact, row)] : [];
  const states = found.flatMap(({ results }) => results.map((result) => judge(result).state));
  for (const lineage of lineages.filter((it) => !seen.includes(lineageOf(it[0]!)))) {
    const near = ifBacked(() => neighbours(lineage, version, row, engine));
    if (exact.length > 0 && atVersion(lineage, version).length === 0) {
      // As without `infer`, a setup that lacks the version is left out, unless it objects.
      const answers = near?.results.map(judge) ?? [];
      if (answers.every((answer) => answer.unknown || states.includes(answer.state))) continue;
    }
    try {
      if (near || !anyVersion) {
        found.push(agreeing(neighbours(lineage, version, row, engine), version, row, judge));
        continue;
      }
      // Neighbours that disagree are not overruled by naming an engine that neither has.
      const ofAnyEngine = ifBacked(() => neighbours(lineage, version, row));
      if (ofAnyEngine) agreeing(ofAnyEngine, version, row, judge);
      found.push(everyVersion(query, "carried", lineage, row));
    } catch (error) {
      if (!(error instanceof Unbacked)) throw error;
      const reason = `${located({ ...lineage[0]!, version: "" })}: ${error.message}`;
      throw new Unbacked(lineages.length > 1 ? say("NAME_THE_SETUP", { reason }) : reason);
    }
  }
  return found;
}

/** An outdated setup may be the caller's, so only a fresh drill of the same replaces it. */
function fresh(query: Query, { basis, results }: Backing, row: Row): Backing {
  const ofOneVersion = query.setup.version != null && basis !== "carried";
  const inOrderOfVersion = sortedBy(results, (result) => [place(result.version)]);
  const newest = new Map(inOrderOfVersion.map((it) => [lineageOf(it), place(it.version)]));
  const dates = results.map((result) => {
    const [day, asOf] = own(result.row_days ?? {}, row) ?? [result.observed_on, result.as_of];
    // The day fixes the agent's dependencies, and not those of a gateway.
    const lasts = asOf !== "" && !result.through;
    // A store's past is old by nature, and can only take an answer away.
    const past = query.sparse && place(result.version) !== newest.get(lineageOf(result));
    return { result, day, fault: ageFault(query.trust, day, ofOneVersion ? lasts : past) };
  });
  const usable = dates.filter(({ fault }) => !fault).map(({ result }) => result);
  const renewed = (r: Result) =>
    usable.some((one) => same(one.through, r.through) && PARTS.every((p) => one[p] === r[p]));
  const outdated = dates.find(({ result, fault }) => fault && !renewed(result));
  if (!outdated) return { basis, results: usable };
  const reason = say("OUTDATED", { ...outdated, where: located(outdated.result) });
  throw new Unbacked(usable.length > 0 ? say("LEAVE_IT_OUT", { reason }) : reason);
}

/** Whether a version was not drilled, and seems to be that of the engine in an adapter. */
function isEngines(query: Query, text: string, version: string, adapter: Result[]): boolean {
  const engines = distinct(adapter.flatMap((result) => result.engine ?? []));
  const words = wordsIn(text);
  if (engines.length === 0 || atVersion(adapter, version).length > 0) return false;
  if (words.includes("acp")) return false;
  const bare = onRoute(query).filter((it) => !it.engine && it.surface !== adapter[0]!.surface);
  const inner = [...engines.map(engineVersion), ...bare.map((result) => result.version)];
  const names = wordsIn([query.agent, ...engines].join(" "));
  if (words.some((word) => names.includes(word) && !wordsIn(`v ${version}`).includes(word))) {
    return inner.some((each) => releaseOf(each)[0] === releaseOf(version)[0]);
  }
  return inner.some((each) => place(each) === place(version));
}

function notDrilled({ agent }: Query, part: Part, wanted: unknown, results: Result[]): string {
  const others = aFew(results.map((result) => shown(result[part])), ", ");
  const reason = say("OTHER_SETUP", { agent, part, wanted: shown(wanted), drilled: others });
  const bare = part === "engine" && !String(wanted).includes(" ");
  return bare ? say("ENGINE_SPELLING", { reason }) : reason;
}

function noSuchVersion(query: Query, text: string, version: string | null, all: Result[]): string {
  let reason = notDrilled(query, "version", version || text, all);
  if (version === null) {
    const versions = versionsIn(text).join(", ");
    return say(versions ? "SEVERAL_VERSIONS" : "NO_VERSION", { reason, versions });
  }
  if (isEngines(query, text, version, all)) reason = say("ENGINES_VERSION", { reason, version });
  const having = distinct(atVersion(onRoute(query), version).map((result) => result.surface));
  const others = having.filter((surface) => surface !== all[0]!.surface).sort();
  const surfaces = others.map((surface) => `surface="${surface}"`).join(" or ");
  return surfaces ? say("ON_OTHER_SURFACES", { reason, surfaces }) : reason;
}

function noSuchAgent(agent: string): string {
  const reason = say("NO_AGENT", { agent });
  const [name, ...rest] = agent.split(/(?=[/@+])/);
  if (rest.length === 0 || own(MARKS, agent.charAt(0))) return reason;
  const keywords = rest.map((part) => `${MARKS[part.charAt(0)]}="${part.slice(1)}"`).join(", ");
  return say("NAME_THE_PARTS", { reason, agent: name, keywords });
}

/** A string that a result has stands for itself. */
function versionMeant(text: string, results: Result[]): string | null {
  if (results.some((result) => result.version === text)) return text;
  const versions = versionsIn(text);
  return versions.length === 1 ? versions[0]! : null;
}

function ifBacked<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch (error) {
    if (error instanceof Unbacked) return undefined;
    throw error;
  }
}

/** What all the versions of one target have in common. */
function lineageOf(result: Result): string {
  return JSON.stringify(SETUP.map((part) => (part === "version" ? "" : result[part])));
}

export function label(result: Result): string {
  const agent = result.id + marked("/", result.surface, DEFAULTS["surface"]) + marksOf(result);
  return agent + marked(" --through ", gatewayOf(result));
}

/** ID@VERSION[+PROFILE] of a result's gateway. Empty for a direct result. */
export function gatewayOf({ through }: Result): string {
  return through ? through.id + marksOf(through) : "";
}

function marksOf({ version, profile }: Result | Through): string {
  return marked("@", version) + marked("+", profile, DEFAULTS["profile"]);
}

function marked(mark: string, word: string, usual = ""): string {
  return word === usual ? "" : mark + word;
}

function located(result: Result): string {
  const where = say("LOCATED", { target: label(result), platform: result.platform });
  return result.root ? say("AS_ROOT", { where }) : where;
}

/** Who says what. Of a long history, only the places where the answer changes. */
function sides(results: Result[], answers: Answer[]): string {
  const places = grouped(results, located);
  const twins = new Set(places.filter((it) => it.some((r) => r.engine !== it[0]!.engine)).flat());
  const told = results.flatMap((result, at) => {
    const { state } = answers[at]!;
    const around = answers.slice(Math.max(at - 1, 0), at + 2);
    if (results.length > 12 && around.every((answer) => answer.state === state)) return [];
    const [where, engine] = [located(result), result.engine ?? say("NO_ENGINE")];
    const whereExactly = twins.has(result) ? say("WITH_ENGINE", { where, engine }) : where;
    return say("ONE_SIDE", { state, where: whereExactly });
  });
  return aFew(told, "; ");
}
