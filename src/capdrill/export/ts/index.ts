// The entry point. What this module exports is all that the exported file exports.

import { type Agent, agentOf, checkOptions, checkType, checkWord } from "./agent.js";
import type { Answer } from "./answer.js";
import { distinct, own } from "./collections.js";
import {
  EXPORTED_ROWS, GATEWAY_NAMES, MODELS, PARTS, RESULTS, type Row, SPARSE, SURFACES, TABLE,
} from "./data.js";
import { parseJson, readDocument } from "./document.js";
import type { Trust } from "./lineage.js";
import { gatewayOf, isThrough, type Setup, trusted } from "./question.js";
import { type Result, type Results, resultsOf } from "./records.js";
import { readPath } from "./store.js";

export type { Agent, CancelAnswer, Likeness } from "./agent.js";
export type { ClonePlan, ResumePlan, SwapPlan, UsagePlan } from "./agent.js";
export type { Answer, State } from "./answer.js";
export type { Basis, Model, Row, Setting, Surface, UsageMethod } from "./data.js";
export type { Trust } from "./lineage.js";
export type { Setup } from "./question.js";
export type { Grid, Value } from "./records.js";
export { MatrixError } from "./document.js";

export interface Matrix {
  /** An agent by capdrill's name or a gateway's. One that was not drilled answers unknown. */
  agent(name: string, setup?: Setup): Agent;
  supports(agent: string, row: Row, options?: Setup & { value?: string | boolean }): Answer;
  /** The setups in which an agent was drilled, each as `agent` and `supports` take it. */
  setups(agent: string, options?: Pick<Setup, "through">): Setup[];
}

/** On Node: a matrix.json, a store.json, or the folder that holds one. Rejects with MatrixError. */
export function load(path: string, trust?: Trust): Promise<Matrix>;
/** The matrix or store that this module was exported from. */
export function load(trust?: Trust): Matrix;
export function load(first: string | Trust = {}, trust: Trust = {}): Matrix | Promise<Matrix> {
  if (typeof first === "string") return readPath(first).then((source) => matrixOf(source, trust));
  // A URL or a number has no keys to object to, and would get the exported data in silence.
  if (Object.prototype.toString.call(first) !== "[object Object]") {
    throw new TypeError(`load takes a path as a string, or options, not ${String(first)}`);
  }
  return matrixOf(resultsOf(RESULTS, { ...TABLE, ...EXPORTED_ROWS }, SPARSE), first);
}

/** The content of a matrix.json, as text or parsed. Throws MatrixError. */
export function fromJson(document: unknown, trust: Trust = {}): Matrix {
  // Parsed anew, it is out of reach of the caller's later changes.
  const text = typeof document === "string" ? document : JSON.stringify(document ?? null);
  return matrixOf(readDocument(parseJson(text, "matrix.json")), trust);
}

function matrixOf(source: Results, trust: Trust): Matrix {
  checkTrust(trust);
  const surfaces = distinct([...SURFACES, ...source.surfaces.sort()]);
  const ofAgent = (id: string) => source.settled(id).filter((it) => it.id.toLowerCase() === id);
  function agent(name: string, setup: Setup = {}): Agent {
    checkSetup(setup, surfaces);
    const id = agentId(name);
    const asked = { agent: id, setup: { ...setup }, results: ofAgent(id) };
    return agentOf({ ...asked, trust, sparse: source.sparse }, source.rows);
  }
  return {
    agent,
    supports: (name, row, { value, ...setup } = {}) => agent(name, setup).supports(row, value),
    setups(name, options = {}) {
      checkOptions(options, ["through"]);
      checkSetup(options, surfaces);
      return ofAgent(agentId(name))
        .filter((result) => isThrough(result, options.through) && trusted(result, trust))
        .map(setupOf);
    },
  };
}

function setupOf(result: Result): Setup {
  const setup = Object.fromEntries(PARTS.map((part) => [part, result[part]])) as Setup;
  return result.through ? { ...setup, through: gatewayOf(result) } : setup;
}

function agentId(name: string): string {
  checkType("agent", name, "string");
  const folded = name.trim().toLowerCase();
  return own(GATEWAY_NAMES, folded) ?? folded;
}

function checkTrust(trust: Trust): void {
  checkOptions(trust, ["maxAgeDays", "allowFakes", "today"]);
  const { maxAgeDays, allowFakes, today } = trust;
  if (allowFakes !== undefined) checkType("allowFakes", allowFakes, "boolean");
  if (maxAgeDays != null) {
    checkType("maxAgeDays", maxAgeDays, "number");
    if (!(maxAgeDays >= 0)) throw new RangeError("maxAgeDays must be 0 or more, or null.");
  }
  if (today !== undefined) {
    checkType("today", today, "string");
    if (!/^\d{4}-\d\d-\d\d$/.test(today) || Number.isNaN(Date.parse(today))) {
      throw new RangeError(`today must be like 2026-12-25, not '${today}'`);
    }
  }
}

function checkSetup(setup: Setup, surfaces: string[]): void {
  for (const [part, given] of Object.entries(setup)) {
    checkWord("part of a setup", part, [...PARTS, "through", "anyVersion", "infer"]);
    const flag = part === "root" || part === "anyVersion" || part === "infer";
    if (given != null) checkType(part, given, flag ? "boolean" : "string");
  }
  if (setup.surface != null) checkWord("surface", setup.surface, surfaces);
  if (setup.model != null) checkWord("model", setup.model, MODELS);
}
