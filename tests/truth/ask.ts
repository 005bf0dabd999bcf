// Answers the vectors in vectors.ts in each way of loading, and prints the outcomes as JSON.
import { fromJson, load, type Matrix, type Setup, type Trust } from "./matrix.js";
import { load as loadStore } from "./store.js";
import { damaged, document, paths, vectors } from "./vectors.js";

interface Vector {
  from?: "store";
  agent: string;
  ask: [string, ...unknown[]];
  setup?: Setup;
  trust: Trust;
  options?: object;
}

function ask(matrix: Matrix, { agent, ask: [method, ...given], setup, options }: Vector): unknown {
  try {
    if (method === "setups") return { setups: matrix.setups(agent, options) };
    const methods = matrix.agent(agent, setup) as unknown as Record<string, Function>;
    if (method === "swapPlan" || method === "instructionsFile") {
      given = given.map((name) => matrix.agent(name as string));
    }
    return methods[method]!(...given, ...(options ? [options] : []));
  } catch (error) {
    if (error instanceof RangeError) return { refused: true };
    throw error;
  }
}

export function mistakesThatMustNotCompile(): void {
  // @ts-expect-error: no such row
  load().supports("codex", "imagse");
  // @ts-expect-error: no such part of a setup
  load().supports("codex", "images", { verison: "1" });
  // @ts-expect-error: an answer is not a boolean
  load().supports("codex", "images") === false;
}

async function askAll(open: (vector: Vector) => Matrix | Promise<Matrix>, count = Infinity) {
  const opened = new Map<string, Matrix>();
  const outcomes = [];
  for (const vector of (JSON.parse(vectors) as Vector[]).slice(0, count)) {
    const key = JSON.stringify([vector.from, vector.trust]);
    if (!opened.has(key)) opened.set(key, await open(vector));
    outcomes.push(ask(opened.get(key)!, vector));
  }
  return outcomes;
}

async function main(): Promise<void> {
  const exported = await askAll(({ from, trust }) => (from ? loadStore(trust) : load(trust)));
  // The other module knows nothing of what it is given here.
  const read = await askAll(({ from, trust }) =>
    from ? load(`${paths.store}/store.json`, trust) : loadStore(paths.matrix, trust),
  );
  const parsed = await askAll(({ trust }) => fromJson(JSON.parse(document), trust), 20);
  const old = await load(paths.old, { today: "2026-12-25" });
  const tried = damaged.map((path) => load(path).then(() => "accepted", String));
  const refusals = await Promise.all(tried);
  const others = { parsed, old: old.supports("codex", "restore.upgrade"), refusals };
  console.log(JSON.stringify({ ways: [exported, read], ...others }));
}

void main();
