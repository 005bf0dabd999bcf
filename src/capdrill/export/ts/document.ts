// The reader of matrix.json. It refuses what is damaged, and takes what is merely new to it.

import { distinct, isRecord, mapValues, own } from "./collections.js";
import { CELL_KEYS, MATRIX_FORMAT, SETUP, TABLE, TARGET_KEYS, THROUGH_KEYS } from "./data.js";
import { label } from "./question.js";
import { say } from "./reasons.js";
import {
  type Cell, type Key, type Result, type Results, resultsOf, type RowMeaning, rowNames, type Rows,
  type Shape, type Through, type Value,
} from "./records.js";

/** The matrix or store cannot be read. The message names the file, the place and the cause. */
export class MatrixError extends Error {
  override name = "MatrixError";
}

interface Kinds {
  string: string;
  boolean: boolean;
  number: number;
  list: unknown[];
  object: Record<string, unknown>;
}

/** A JSON object with checked fields. A key whose value is null counts as left out. */
export interface Fields {
  value: Record<string, unknown>;
  where: string;
}

export function parseJson(saved: string, file: string): Fields {
  const text = saved.replace(/^\ufeff/, "");
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    refuse(file, `not valid JSON: ${(error as Error).message}`);
  }
  // A badly resolved merge can leave two values for one key, of which JSON.parse keeps the last.
  const open: Set<string>[] = [];
  const tokens = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === "{") open.push(new Set());
    if (token[0] === "}") open.pop();
    if (!token[2]) continue;
    const [key, keys] = [JSON.parse(token[1]!) as string, open[open.length - 1]!];
    if (keys.has(key)) refuse(file, `the key '${key}' is given twice in one object`);
    keys.add(key);
  }
  return fieldsOf(value, `${file}: `);
}

export function refuse(where: string, cause: string): never {
  throw new MatrixError(`${where.replace(/[.: ]+$/, "")}: ${cause}`);
}

function fieldsOf(value: unknown, where: string): Fields {
  return isRecord(value) ? { value, where } : refuse(where, "expected an object");
}

export function field<K extends keyof Kinds>(of: Fields, key: string, kind: K, usual?: Kinds[K]) {
  const found = own(of.value, key) ?? usual ?? refuse(of.where, `'${key}' is missing`);
  const actual = Array.isArray(found) ? "list" : typeof found;
  if (actual !== kind) refuse(of.where, `'${key}' must be ${kind}, not ${actual}`);
  return found as Kinds[K];
}

function dayField(of: Fields, key: string): string {
  const day = field(of, key, "string");
  // Date.parse takes 30 February for a day in March.
  if (new Date(`${day}T00:00Z`).toJSON()?.slice(0, 10) === day) return day;
  return refuse(of.where, `'${key}' must be a date like 2026-12-25, not '${day}'`);
}

function texts(of: Fields, key: string): string[] {
  const items = field(of, key, "list", []);
  if (items.every((item) => typeof item === "string")) return items.slice() as string[];
  return refuse(of.where, `'${key}' must be a list of strings`);
}

function everyField(of: Fields, kind: keyof Kinds): object {
  return mapValues(of.value, (_, key) => field(of, key, kind));
}

function named(of: Fields, key: string, usual?: Record<string, never>): Record<string, Fields> {
  const items = field(of, key, "object", usual);
  return mapValues(items, (item, name) => fieldsOf(item, `${of.where}${key}.${name}.`));
}

const READERS: Record<Key["kind"], (of: Fields, key: string) => unknown> = {
  text: (of, key) => field(of, key, "string"),
  flag: (of, key) => field(of, key, "boolean"),
  day: dayField,
  texts,
  text_by_key: (of, key) => everyField(fieldsOf(own(of.value, key), of.where + key), "string"),
  starts: (of, key) => mapValues(named(of, key), (mode) => everyField(mode, "boolean")),
};

/** The plain keys of a record, as Python declares them. */
function readKeys(entry: Fields, keys: Record<string, Key>): object {
  return mapValues(keys, (key, name) => {
    if (own(entry.value, name) == null && !key.required) return key.default;
    const found = READERS[key.kind](entry, name);
    if (key.words.length === 0 || key.words.includes(found as string)) return found;
    return refuse(entry.where, `unknown ${name} '${found}'. Choose from: ${key.words.join(", ")}.`);
  });
}

export interface StoredCell extends Cell {
  drill: string;
  disputed: boolean;
}

/** A result as it was observed, with what it takes to weigh it against another run. */
export interface Run extends Result {
  recipe: string;
  observed_at: string;
  resumes: string | null;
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

export function checkFormat(root: Fields, newest: number): void {
  const version = field(root, "format_version", "number");
  if (version < 1 || version % 1 !== 0) refuse(root.where, `there is no format ${version}`);
  const advice = "export it again from a newer capdrill";
  if (version > newest) {
    refuse(root.where, `format ${version} is newer than this module reads; ${advice}`);
  }
}

export function readDocument(root: Fields): Results {
  if (root.value["format"] === "capdrill-store") {
    refuse(root.where, "a store's runs are in other files; use `await load(path)`");
  }
  checkFormat(root, MATRIX_FORMAT);
  const meant = knownRows(Object.entries(named(root, "rows", {})));
  const seen = new Set<string>();
  const results = field(root, "targets", "list").map((target, at) => {
    const entry = fieldsOf(target, `${root.where}targets[${at}].`);
    const run = readRun(entry, meant);
    const identity = releaseKey(run) + run.observed_on;
    if (seen.has(identity)) refuse(entry.where, `${label(run)} is listed twice`);
    seen.add(identity);
    return run;
  });
  const shard = field(root, "shard", "list", []) as number[];
  const whole = shard.length === 2 && shard.every(Number.isInteger);
  if (shard.length > 0 && !(whole && 1 <= shard[0]! && shard[0]! <= shard[1]!)) {
    refuse(root.where, "'shard' must be [I, N] with I from 1 to N");
  }
  return resultsOf(results, meant.rows, false);
}

export function readRun(entry: Fields, meant: KnownRows): Run {
  const plain = readKeys(entry, TARGET_KEYS) as Run;
  const cells = mapValues(named(entry, "cells"), (cell, row) => readCell(row, cell, meant));
  const run = { ...plain, cells, engine: plain.engine || null, through: readThrough(entry) };
  // A row without a description and without a value is still a row.
  for (const row of [...rowNames(run), ...texts(entry, "in_other_shards")]) {
    meant.rows[row] ??= bareRow("text");
  }
  return run;
}

function readThrough(target: Fields): Through | null {
  const gateway = own(target.value, "through");
  if (gateway == null) return null;
  return readKeys(fieldsOf(gateway, `${target.where}through.`), THROUGH_KEYS) as Through;
}

function readCell(row: string, entry: Fields, meant: KnownRows): StoredCell {
  const cell = readKeys(entry, CELL_KEYS) as StoredCell;
  const value = own(entry.value, "value");
  if (value === undefined) refuse(entry.where, "'value' is missing");
  if (value !== null && !takeValue(meant, row, value, entry)) {
    return { ...cell, value: null, reason: say("UNREADABLE") };
  }
  cell.value = (Array.isArray(value) ? distinct(value).sort() : value) as Value | null;
  return cell;
}

export function releaseKey(result: Result): string {
  return JSON.stringify([result.engine, ...SETUP.map((part) => result[part])]);
}

export function knownRows(descriptions: [string, Fields][]): KnownRows {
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
