// What a matrix holds, as far as an answer depends on it. The fields are the keys of matrix.json.

import { own } from "./collections.js";

export type Grid = Record<string, Record<string, string | null>>;
export type Value = boolean | string | string[] | Grid;
export type Shape = "flag" | "choice" | "ways" | "text" | "grid";
export type Rows = Record<string, RowMeaning>;

export interface RowMeaning {
  shape: Shape;
  words: string[];
  yes: string[];
  ranks: unknown[][];
}

export interface Cell {
  value: Value | null;
  reason: string;
  untried: string[];
  started: Record<string, Record<string, boolean>>;
}

/** The gateway that an agent was driven through. */
export interface Through {
  id: string;
  version: string;
  profile: string;
}

export interface Result {
  id: string;
  surface: string;
  version: string;
  profile: string;
  engine: string | null;
  kind: string;
  model: string;
  platform: string;
  root: boolean | null;
  through: Through | null;
  observed_on: string;
  as_of: string;
  /** Where it stands for several runs: each row's own `observed_on` and `as_of`. */
  row_days?: Record<string, [string, string]>;
  cells: Record<string, Cell>;
  not_applicable: Record<string, string>;
  not_offered: Record<string, string>;
}

/** The results of a matrix or a store. */
export interface Results {
  /** An agent's, one for each setup and engine. */
  settled(agent: string): Result[];
  rows: Rows;
  surfaces: string[];
  /** They were gathered over time, so a version has only the rows that were drilled in it. */
  sparse: boolean;
}

/** How a key of a stored record is read. */
export interface Key {
  kind: "text" | "flag" | "day" | "texts" | "text_by_key" | "starts";
  required: boolean;
  words: string[];
  default: unknown;
}

export function resultsOf(all: Result[], rows: Rows, sparse: boolean): Results {
  return { settled: () => all, rows, surfaces: all.map((result) => result.surface), sparse };
}

export function drilled(result: Result, row: string): boolean {
  const absent = own(result.not_applicable, row) ?? own(result.not_offered, row);
  return (own(result.cells, row) ?? absent) !== undefined;
}

export function rowNames(result: Result): string[] {
  return [result.cells, result.not_applicable, result.not_offered].flatMap(Object.keys);
}
