/** One result for each setup and engine, in the order in which they came out. */
function settled(runs: Run[]): Result[] {
  return sortedBy(grouped(runs, releaseKey).map(asOne), (it) => {
    const engine = order(engineVersion(it.engine ?? ""));
    const setup = [it.version, it.profile, it.platform, it.kind, it.model, String(it.root)];
    return [it.id, it.surface, order(it.version), engine, ...setup];
  });
}

function releaseKey(result: Result): string {
  return JSON.stringify([result.id, result.kind, ...PARTS.map((part) => result[part])]);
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
  for (const { row, by } of behind) {
    const seen = by.flatMap((run) => own(run.cells, row) ?? []);
    const [why] = by.flatMap((run) => (own(run.cells, row) ? [] : run.not_applicable[row]!)).sort();
    if (why !== undefined && !seen.some((cell) => cell.value !== null || cell.disputed)) {
      absent.push([row, why]);
    } else {
      cells.push([row, mergedCell(seen, why === undefined ? "" : OBSERVED_AND_ABSENT)]);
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
    observed_on: oldest(0) ?? latest(runs, "observed_on"),
    as_of: oldest(1) ?? "",
    row_days: Object.fromEntries(days),
  };
  return withoutContradictions(whole, behind.flatMap(({ by }) => by.map((run) => run.resumes)));
}

/** Drills that rest on a resume must agree on whether sessions come back. */
function withoutContradictions(result: Result, resumes: string[]): Result {
  const value = (row: string) => own(result.cells, row)?.value;
  const ways = value("resume");
  const others = ACP_SURFACES.includes(result.surface) ? "native" : "";
  const resumed = Array.isArray(ways) && ways.length > 0 && ways.join() !== others;
  const cameBack = resumed || RESTORES.some(value);
  if (!resumes.includes("at_times") && !(cameBack && resumes.includes("never"))) return result;
  const [cells, absent] = [{ ...result.cells }, { ...result.not_applicable }];
  for (const row of REST_ON_A_RESUME.filter((name) => drilled(result, name))) {
    cells[row] = { value: null, reason: RESUMES_AT_TIMES, untried: [], started: {} };
    delete absent[row];
  }
  return { ...result, cells, not_applicable: absent };
}
