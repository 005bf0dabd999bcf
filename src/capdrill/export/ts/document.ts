type Shape = RowMeaning["shape"];

interface StoredCell extends Cell {
  drill: string;
  disputed: boolean;
}

/** A result as it was observed, with what it takes to weigh it against another run. */
interface Run extends Result {
  recipe: string;
  observed_at: string;
  resumes: string;
  cells: Record<string, StoredCell>;
  absent_by: Record<string, string>;
}

/** What a matrix's rows mean: by the table, by its own descriptions, and else by their values. */
interface KnownRows {
  rows: Rows;
  described: string[];
  /** Of a shape that is new, or is not the one that they have in the table. */
  unreadable: string[];
}

const FITS: Record<Shape, (value: unknown) => boolean> = {
  flag: (value) => typeof value === "boolean",
  choice: (value) => typeof value === "string",
  ways: (value) => Array.isArray(value) && value.every(FITS.text),
  text: (value) => typeof value === "string",
  grid: (value) => each(value, (tried) => each(tried, (got) => got === null || FITS.text(got))),
};

function each(record: unknown, holds: (value: unknown) => boolean): boolean {
  return isRecord(record) && Object.values(record).every(holds);
}

function checkFormat(root: Fields, newest: number): void {
  const version = field(root, "format_version", "number");
  if (version < 1 || version % 1 !== 0) refuse(root.where, `there is no format ${version}`);
  const advice = "export it again from a newer capdrill";
  if (version > newest) {
    refuse(root.where, `format ${version} is newer than this module reads; ${advice}`);
  }
}

function readDocument(root: Fields): Source {
  if (root.value["format"] === "capdrill-store") {
    refuse(root.where, "a store's runs are in other files; use `await load(path)`");
  }
  checkFormat(root, MATRIX_FORMAT);
  const meant = knownRows(Object.entries(named(root, "rows", {})));
  const seen = new Set<string>();
  const results = listed(root, "targets").map((entry) => {
    const run = readRun(entry, meant);
    const identity = releaseKey(run) + run.observed_on;
    if (seen.has(identity)) refuse(entry.where, `${label(run, run.version)} is listed twice`);
    seen.add(identity);
    return run;
  });
  const shard = field(root, "shard", "list", []) as number[];
  const whole = shard.length === 2 && shard.every(Number.isInteger);
  if (shard.length > 0 && !(whole && 1 <= shard[0]! && shard[0]! <= shard[1]!)) {
    refuse(root.where, "'shard' must be [I, N] with I from 1 to N");
  }
  return sourceOf(results, meant.rows, false);
}

function readRun(entry: Fields, meant: KnownRows): Run {
  const text = (key: string, usual?: string) => field(entry, key, "string", usual);
  const run: Run = {
    id: text("id"),
    surface: text("surface"),
    version: text("version"),
    profile: text("profile"),
    engine: text("engine", "") || null,
    kind: wordField(entry, "kind", ["real", "fake"]),
    model: wordField(entry, "model", MODELS),
    platform: text("platform"),
    root: has(entry, "root") ? field(entry, "root", "boolean") : null,
    observed_on: dayField(entry, "observed_on"),
    as_of: has(entry, "as_of") ? dayField(entry, "as_of") : "",
    recipe: text("recipe", ""),
    observed_at: text("observed_at", ""),
    resumes: text("resumes", ""),
    cells: mapValues(named(entry, "cells"), (cell, row) => readCell(row, cell, meant)),
    not_applicable: textByKey(entry, "not_applicable"),
    absent_by: textByKey(entry, "absent_by"),
  };
  // A row without a description and without a value is still a row.
  for (const row of [...rowNames(run), ...texts(entry, "in_other_shards")]) {
    meant.rows[row] ??= bareRow("text");
  }
  return run;
}

function readCell(row: string, entry: Fields, meant: KnownRows): StoredCell {
  let value = own(entry.value, "value");
  let reason = field(entry, "reason", "string", "");
  if (value === undefined) refuse(entry.where, "'value' is missing");
  if (value !== null && !takeValue(meant, row, value, entry)) {
    value = null;
    reason = "this capdrill cannot read that kind of value; upgrade capdrill";
  }
  return {
    value: (Array.isArray(value) ? distinct(value).sort() : value) as Value | null,
    reason,
    drill: field(entry, "drill", "string", ""),
    untried: texts(entry, "untried"),
    disputed: field(entry, "disputed", "boolean", false),
    started: mapValues(named(entry, "started", {}), (starts) =>
      mapValues(starts.value, (_, command) => field(starts, command, "boolean")),
    ),
  };
}

function rowNames(result: Result): string[] {
  return [...Object.keys(result.cells), ...Object.keys(result.not_applicable)];
}

function knownRows(descriptions: [string, Fields][]): KnownRows {
  const rows: Rows = Object.assign(Object.create(null), TABLE);
  const unreadable: string[] = [];
  for (const [name, entry] of descriptions) {
    const row = readRow(entry);
    const before = rows[name] ?? row;
    if (!row || before?.shape !== row.shape) {
      unreadable.push(name);
      continue;
    }
    // Of two descriptions of one row, the later release's knows more words.
    const later = row.ranks.flat().length > before.ranks.flat().length ? row : before;
    rows[name] = withWords(later, [...before.words, ...row.words]);
  }
  return { rows, described: Object.keys(rows), unreadable };
}

function readRow(entry: Fields): RowMeaning | null {
  const shape = field(entry, "shape", "string") as Shape;
  if (!own(FITS, shape)) return null;
  const ranks = field(entry, "ranks", "list", []);
  const fine = (group: unknown) =>
    Array.isArray(group) && group.every((word) => FITS.text(word) || FITS.flag(word));
  if (![...ranks, field(entry, "hazards", "list", [])].every(fine)) {
    refuse(entry.where, "'ranks' and 'hazards' must list words, true or false");
  }
  const [words, yes] = [texts(entry, "words"), texts(entry, "yes")];
  return { shape, words, yes, ranks: ranks as unknown[][] };
}

/** Learns the words of a cell's value. False if there is no way to understand it. */
function takeValue(meant: KnownRows, name: string, value: unknown, cell: Fields): boolean {
  const shape = (Object.keys(FITS) as Shape[]).find((one) => FITS[one](value));
  const row = meant.rows[name] ?? (shape && bareRow(shape));
  if (meant.unreadable.includes(name) || !row) return false;
  if (!FITS[row.shape](value)) {
    if (!meant.described.includes(name)) return false;
    refuse(cell.where, `the value does not fit a ${row.shape} row`);
  }
  const worded = row.shape === "choice" || row.shape === "ways";
  meant.rows[name] = worded ? withWords(row, [value as string | string[]].flat()) : row;
  return true;
}

function bareRow(shape: Shape): RowMeaning {
  return { shape, words: [], yes: [], ranks: [] };
}

function withWords(row: RowMeaning, words: string[]): RowMeaning {
  return { ...row, words: distinct([...row.words, ...words.sort()]) };
}
