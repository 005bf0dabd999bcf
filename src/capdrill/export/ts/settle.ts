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

/** The target file and the drill of the latest day replace earlier ones. */
function runsBehind(runs: Run[], row: string): Run[] {
  const drill = (run: Run) => own(run.cells, row)?.drill ?? own(run.absent_by, row) ?? "";
  const seen = runs.filter((run) => drilled(run, row));
  const day = seen.map((run) => run.observed_on).sort().pop();
  const latest = seen.filter((run) => run.observed_on === day);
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
  return {
    ...runs[0]!,
    cells: Object.fromEntries(cells),
    not_applicable: Object.fromEntries(absent),
    observed_on: oldest(0) ?? latest(runs, "observed_on"),
    as_of: oldest(1) ?? "",
    row_days: Object.fromEntries(days),
  };
}
