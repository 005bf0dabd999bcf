// Which results speak for a row in a version, and whether they are too old. A lineage is the
// results of one agent in one setup, across its versions.

import type { Answer } from "./answer.js";
import { own, same } from "./collections.js";
import { type Basis, MAX_AGE_DAYS, type Reason, type Row } from "./data.js";
import { say } from "./reasons.js";
import { drilled, type Result } from "./records.js";
import {
  engineVersion, inOrder, isVersion, place, releaseOf, versionsIn, wordsIn,
} from "./versions.js";

export type Judge = (result: Result) => Answer;
type Sides = [before: Result[], exact: Result[], after: Result[]];

/** No result speaks for what was asked. The message is the reason. */
export class Unbacked extends Error {}

/** The results that speak for a row in one version. Of neighbours, the older comes first. */
export interface Backing {
  basis: Basis;
  results: Result[];
}

/** Which results may be used at all. */
export interface Trust {
  /** null accepts any age. Left out, a named release that was drilled as released never ages. */
  maxAgeDays?: number | null;
  allowFakes?: boolean;
  /** Like "2026-12-25". Without it the clock is read for each question. */
  today?: string;
}

/** Why a result of that day is too old or too new to rely on. Empty if it is neither. */
export function ageFault(trust: Trust, day: string, lasts: boolean): string {
  const { maxAgeDays: days = MAX_AGE_DAYS, today } = trust;
  if (days === null) return "";
  const now = today === undefined ? Date.now() : Date.parse(today);
  const age = Math.floor((now - Date.parse(day)) / (24 * 60 * 60 * 1000));
  if (age < -1) return say("IN_THE_FUTURE"); // one day ahead is another time zone
  return age > days && (trust.maxAgeDays !== undefined || !lasts) ? say("STALE", { days }) : "";
}

export function inferredFrom({ basis, results }: Backing): string[] {
  return basis === "observed" ? [] : inOrder(results.map((result) => result.version));
}

/** The results that drilled the row: just before the version, in it, and just after. */
export function nearest(lineage: Result[], version: string, row: Row): Sides {
  const having = lineage.filter((result) => drilled(result, row));
  const exact = atVersion(having, version);
  if (exact.length > 0 || !isVersion(version)) return [[], exact, []];
  const places = having.map((it) => it.version).filter(isVersion).map(place).sort();
  const at = (wanted?: string) => having.filter((result) => place(result.version) === wanted);
  const last = places.filter((it) => it < place(version)).pop();
  return [at(last), [], at(places.find((it) => it > place(version)))];
}

/** The results that would speak for the row if they agreed. Throws Unbacked. */
export function neighbours(
  lineage: Result[],
  version: string,
  row: Row,
  engine?: string | null,
): Backing {
  const [before, exact, after] = nearest(lineage, version, row);
  const lack = (reason: Reason, more = {}) => new Unbacked(say(reason, { row, version, ...more }));
  if (exact.length > 0) {
    const results = withEngine(exact, engine);
    if (results.length === 0) throw lack("OTHER_ENGINE", { engine });
    return { basis: "observed", results };
  }
  const [last, first] = [before[0]?.version, after[0]?.version];
  if (!last) throw first ? lack("OLDER_THAN_ALL", { first }) : lack("NOT_COMPARABLE");
  if (!first && !withinAMinor(last, version)) throw lack("TOO_FAR_AHEAD", { last });
  const backing: Backing = { basis: first ? "between" : "carried", results: [...before, ...after] };
  if (withEngine(backing.results, engine).length > 0) return backing;
  throw lack("NO_NEIGHBOUR_HAS_ENGINE", { engine, neighbours: inferredFrom(backing).join(" or ") });
}

/** A version's neighbours. Throws Unbacked if one of them is unknown, or two of them differ. */
export function agreeing(near: Backing, version: string, row: Row, judge: Judge): Backing {
  function unknownIn({ version: neighbour }: Result, reason: string): Unbacked {
    const why = reason || say("NONE_GIVEN");
    return new Unbacked(say("NEIGHBOUR_UNKNOWN", { row, version, neighbour, why }));
  }
  for (const result of near.results) {
    const cell = own(result.cells, row);
    if (cell?.value === null) throw unknownIn(result, cell.reason);
  }
  for (let at = 1; at < near.results.length; at++) {
    const [older, newer] = [near.results[at - 1]!, near.results[at]!];
    const [was, now] = [judge(older), judge(newer)];
    const sameValue = same(was.value, now.value);
    if (sameValue && was.state === now.state && was.applies === now.applies) continue;
    for (const [result, answer] of [[older, was], [newer, now]] as const) {
      const doubt = answer.unknown && answer.applies && (answer.value === null || sameValue);
      if (doubt) throw unknownIn(result, answer.reason);
    }
    const end = ({ version: where, engine }: Result) =>
      older.version === newer.version && engine ? say("WITH_ENGINE", { where, engine }) : where;
    const ends = { old: end(older), new: end(newer) };
    throw new Unbacked(say("NEIGHBOURS_DIFFER", { row, version, ...ends }));
  }
  return near;
}

export function atVersion(results: Result[], version: string): Result[] {
  const exact = results.filter((result) => result.version === version);
  if (exact.length > 0 || !isVersion(version)) return exact;
  return results.filter((result) => place(result.version) === place(version));
}

/** `codex-cli 0.177.3` is `codex 0.177.3`: it has the engine's version, and its name. */
export function withEngine(results: Result[], text: string | null | undefined): Result[] {
  const exact = results.filter((result) => text == null || result.engine === text);
  if (text == null || exact.length > 0) return exact;
  const versions = versionsIn(text).map(place);
  return results.filter(({ engine }) => {
    if (!engine || !same(versions, [place(engineVersion(engine))])) return false;
    const name = engine.slice(0, engine.lastIndexOf(" ") + 1).split("/").pop()!;
    return wordsIn(name).every((word) => wordsIn(text).includes(word));
  });
}

function withinAMinor(last: string, version: string): boolean {
  const [major, minor = 0] = releaseOf(last).map(Number);
  const [newMajor, newMinor = 0] = releaseOf(version).map(Number);
  return newMajor === major && newMinor <= minor + 1;
}
