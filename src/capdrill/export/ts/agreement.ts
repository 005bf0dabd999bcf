const NO_MODE = "no such mode";

/** A run that could not tell gives way to those that could, and those must agree. */
function mergedCell(cells: StoredCell[], objection: string): Cell {
  const seen = sortedBy(cells, (cell) => {
    const { value, drill, reason } = cell;
    return [value === null, hasUnknown(value), !drill.includes("@"), canonical(value), reason];
  });
  const sure = seen[0]!.value === null ? seen : seen.filter((cell) => cell.value !== null);
  let [value, tally] = common(sure.map((cell) => cell.value));
  let reason = tally && `${sure.length} runs disagreed: ${tally}`;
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
  const modes = keys(grids).map((mode) => {
    const tried = grids.map((grid) => own(grid, mode));
    const outcomes = keys(tried.map((it) => it ?? {})).map((command) => {
      const seen = tried.map((it) => (it ? (own(it, command) ?? null) : NO_MODE));
      const sure = distinct(seen.filter((got) => got !== null));
      if (sure.length > 1) tallies.push(`\`${command}\` in ${mode}: ${tallyOf(seen)}`);
      return [command, sure.length === 1 && sure[0] !== NO_MODE ? sure[0] : null];
    });
    return [mode, Object.fromEntries(outcomes)];
  });
  if (tallies.length > 3) tallies.push(`and ${tallies.splice(3).length} more`);
  return [Object.fromEntries(modes) as Grid, tallies.join("; ")];
}

function tallyOf(values: (Value | null)[]): string {
  const word = (value: Value | null) =>
    typeof value === "boolean" ? (value ? "yes" : "no") : show(value ?? "unknown");
  return values.map((value) => word(value).replace(/, /g, "+")).join(", ");
}
