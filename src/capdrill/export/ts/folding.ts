// A store's runs of one release, folded into one result by the rule of truth/folding.py.

import {
  canonical, distinct, grouped, isRecord, mapValues, own, same, sortedBy,
} from "./collections.js";
import { ACP_SURFACES, REST_ON_A_RESUME, RESTORES, SETUP } from "./data.js";
import { releaseKey, type Run, type StoredCell } from "./document.js";
import { gatewayOf } from "./question.js";
import { say, shown } from "./reasons.js";
import { type Cell, drilled, type Grid, type Result, rowNames, type Value } from "./records.js";
import { engineVersion, order } from "./versions.js";

/** One result for each setup and engine, in the order in which they came out. */
export function settled(runs: Run[]): Result[] {
  return sortedBy(grouped(runs, releaseKey).map(asOne), (it) => {
    const engine = order(engineVersion(it.engine ?? ""));
    const setup = SETUP.map((part) => (part === "through" ? gatewayOf(it) : String(it[part])));
    return [it.id, it.surface, order(it.version), engine, ...setup];
  });
}

/** The target file and the drill of the latest run replace earlier ones. */
function runsBehind(runs: Run[], row: string): Run[] {
  const drill = (run: Run) => own(run.cells, row)?.drill ?? own(run.absent_by, row) ?? "";
  const seen = runs.filter((run) => drilled(run, row));
  const when = (run: Run) => run.observed_on + run.observed_at;
  const last = seen.map(when).sort().pop();
  const latest = seen.filter((run) => when(run) === last);
  return seen
    .filter((run) => latest.some((one) => one.recipe === run.recipe))
    .filter((run) => latest.some((one) => drill(one) === drill(run)));
}

function asOne(runs: Run[]): Result {
  if (runs.length === 1) return runs[0]!;
  const names = distinct(runs.flatMap(rowNames));
  const behind = names.map((row) => ({ row, by: runsBehind(runs, row) }));
  const cells: [string, Cell][] = [];
  const absent: [string, string][] = [];
  const notOffered: [string, string][] = [];
  for (const { row, by } of behind) {
    const seen = by.flatMap((run) => own(run.cells, row) ?? []);
    const [lack] = by.flatMap((run) => own(run.not_offered, row) ?? []).sort();
    const why = lack ?? by.flatMap((run) => own(run.not_applicable, row) ?? []).sort()[0];
    if (why !== undefined && !seen.some((cell) => cell.value !== null || cell.disputed)) {
      (lack === undefined ? absent : notOffered).push([row, why]);
    } else {
      cells.push([row, mergedCell(seen, why === undefined ? "" : say("OBSERVED_AND_ABSENT"))]);
    }
  }
  const latest = (of: Run[], key: "observed_on" | "as_of") => of.map((r) => r[key]).sort().pop()!;
  const days = behind.map(({ row, by }) => [row, [latest(by, "observed_on"), latest(by, "as_of")]]);
  // For a row that none of them has, the row that was seen longest ago speaks.
  const oldest = (at: number) => days.map(([, pair]) => pair![at]).sort()[0];
  const whole = {
    ...runs[0]!,
    cells: Object.fromEntries(cells),
    not_applicable: Object.fromEntries(absent),
    not_offered: Object.fromEntries(notOffered),
    observed_on: oldest(0) ?? latest(runs, "observed_on"),
    as_of: oldest(1) ?? "",
    row_days: Object.fromEntries(days),
  };
  return withoutContradictions(whole, behind.flatMap(({ by }) => by.map((run) => run.resumes)));
}

/**
 * Drills that rest on a resume must agree on whether sessions come back. A replay does not count,
 * and through a gateway, any row about a restore may rest on one.
 */
function withoutContradictions(result: Result, resumes: unknown[]): Result {
  const value = (row: string) => own(result.cells, row)?.value;
  const ways = value("resume");
  const others = ACP_SURFACES.includes(result.surface) ? ["replay", "native"] : ["replay"];
  const resumed = Array.isArray(ways) && ways.some((way) => !others.includes(way));
  const cameBack = resumed || (!result.through && RESTORES.some(value));
  if (!resumes.includes("at_times") && !(cameBack && resumes.includes("never"))) return result;
  const [cells, absent] = [{ ...result.cells }, { ...result.not_applicable }];
  const offered = REST_ON_A_RESUME.filter((name) => own(result.not_offered, name) === undefined);
  for (const row of offered.filter((name) => drilled(result, name))) {
    cells[row] = { value: null, reason: say("RESUMES_AT_TIMES"), untried: [], started: {} };
    delete absent[row];
  }
  return { ...result, cells, not_applicable: absent };
}

/** A run that could not tell gives way to those that could, and those must agree. */
function mergedCell(cells: StoredCell[], objection: string): Cell {
  const seen = sortedBy(cells, (cell) => {
    const { value, drill, reason } = cell;
    return [value === null, hasUnknown(value), !drill.includes("@"), canonical(value), reason];
  });
  const sure = seen[0]!.value === null ? seen : seen.filter((cell) => cell.value !== null);
  let [value, tally] = common(sure.map((cell) => cell.value));
  let reason = tally && say("RUNS_DISAGREED", { count: sure.length, tally });
  for (const disputed of seen.filter((cell) => cell.disputed)) {
    value = without(value, disputed.value);
    reason ||= disputed.reason;
  }
  if (objection) [value, reason] = [null, objection];
  const filled = hasUnknown(sure[0]!.value) && !hasUnknown(value);
  return {
    value,
    reason: reason || (filled ? "" : sure[0]!.reason),
    untried: distinct(sure.flatMap((cell) => cell.untried)).sort(),
    started: isGrid(value) ? startsIn(sure, value) : {},
  };
}

function isGrid(value: Value | null): value is Grid {
  return isRecord(value);
}

function hasUnknown(value: Value | null): boolean {
  if (!isGrid(value)) return value === null;
  const modes = Object.values(value);
  return modes.length === 0 || modes.some((tried) => Object.values(tried).includes(null));
}

/** The value, but unknown wherever the disputed one is. */
function without(value: Value | null, disputed: Value | null): Value | null {
  if (!isGrid(value) || !isGrid(disputed)) return null;
  return mapValues(value, (tried, mode) => {
    const doubts = own(disputed, mode) ?? {};
    return mapValues(tried, (got, command) => (own(doubts, command) === null ? null : got));
  });
}

/** A command that started in any run can start. */
function startsIn(cells: Cell[], grid: Grid): Cell["started"] {
  return mapValues(grid, (tried, mode) => {
    const starts = cells.flatMap((cell) => Object.entries(own(cell.started, mode) ?? {}));
    const judged = starts.filter(([command]) => own(tried, command));
    return Object.fromEntries(sortedBy(judged, ([, started]) => [started]));
  });
}

/** What the values have in common, and a tally if they differ. */
function common(values: (Value | null)[]): [Value | null, string] {
  if (values.every((value) => same(value, values[0]))) return [values[0]!, ""];
  const grids = values.filter(isGrid);
  if (grids.length < values.length) return [null, tallyOf(values)];
  const keys = (records: object[]) => distinct(records.flatMap((it) => Object.keys(it))).sort();
  const tallies: string[] = [];
  const noMode = say("NO_SUCH_MODE");
  const modes = keys(grids).map((mode) => {
    const tried = grids.map((grid) => own(grid, mode));
    const outcomes = keys(tried.map((it) => it ?? {})).map((command) => {
      const seen = tried.map((it) => (it ? (own(it, command) ?? null) : noMode));
      const sure = distinct(seen.filter((got) => got !== null));
      const tally = sure.length > 1 && tallyOf(seen);
      if (tally) tallies.push(say("IN_MODE_TALLY", { command, mode, tally }));
      return [command, sure.length === 1 && sure[0] !== noMode ? sure[0] : null];
    });
    return [mode, Object.fromEntries(outcomes)];
  });
  if (tallies.length > 3) tallies.push(say("AND_MORE", { count: tallies.splice(3).length }));
  return [Object.fromEntries(modes) as Grid, tallies.join("; ")];
}

function tallyOf(values: (Value | null)[]): string {
  const word = (value: Value | null) =>
    typeof value === "boolean" ? (value ? "yes" : "no") : shown(value ?? "unknown");
  return values.map((value) => word(value).replace(/, /g, "+")).join(", ");
}
