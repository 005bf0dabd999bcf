// What `capdrill export` fills in. A type that is `string` here becomes the union of its words,
// and a constant gets the value of its namesake in capdrill.truth.

import type { Key, Result, Rows } from "./records.js";

export type Row = string;
export type Surface = string;
export type Model = string;
export type Basis = string;
export type Setting = string;
export type UsageMethod = string;
export type Reason = string;
export type Part = "surface" | "profile" | "model" | "platform" | "root" | "version" | "engine";

export declare const REASONS: Record<Reason, string>;
export declare const BASES: Basis[];
export declare const TABLE: Rows;
export type Hazard = [Row, string | boolean, string];
export declare const RESUME_HAZARDS: Hazard[];
export declare const CANCEL_HAZARDS: Hazard[];
export declare const OPTIONAL_SETTINGS: [Setting, Row, string, Row, string][];
export declare const RESTORES: Row[];
export declare const REST_ON_A_RESUME: Row[];
export declare const SETTINGS: Setting[];
export declare const USAGE_METHODS: Record<string, UsageMethod>;

// Setups
export declare const SETUP: (keyof Result)[];
export declare const PARTS: Part[];
export declare const DEFAULTS: Record<string, string>;
export declare const MARKS: Record<string, Part>;
export declare const GATEWAY_NAMES: Record<string, string>;
export declare const FAKE_PREFIX: string;
export declare const SURFACES: string[];
export declare const ACP_SURFACES: string[];
export declare const COMMAND_LINES: string[];
export declare const MODELS: string[];
export declare const MAX_AGE_DAYS: number;

// Versions as they are printed
export declare const PRINTED: string;
export declare const COLOUR: string;
export declare const RANGE: string;
export declare const NOISE: string;

// Commands
export declare const DEFAULT_MODE: string;
export declare const FATES: Record<string, ["yes" | "no" | "unknown", string, string]>;
export declare const STARTED: string;
export declare const UNRECORDED: string;
export declare const RUNS: unknown[];
export declare const TOKEN: string;
export declare const PLAIN: string;
export declare const GUARDED: string;
export declare const DATA_PROGRAMS: string;
export declare const MAX_LENGTH: number;
export declare const NAME: string;
export declare const NUMBER: string;

// Files
export declare const MATRIX_FORMAT: number;
export declare const STORE_FORMAT: number;
export declare const READ_WHOLE: number;
export declare const TARGET_KEYS: Record<string, Key>;
export declare const THROUGH_KEYS: Record<string, Key>;
export declare const CELL_KEYS: Record<string, Key>;

// The matrix or store that is exported
export declare const EXPORTED_ROWS: Rows;
export declare const SPARSE: boolean;
export declare const RESULTS: Result[];
