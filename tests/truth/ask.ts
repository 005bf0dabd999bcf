// Answers the vectors in vectors.ts with the exported module, and prints the outcomes as JSON.
import { load, type Setup, type Trust } from "./matrix.js";
import { vectors } from "./vectors.js";

interface Vector {
  agent: string;
  ask: [string, ...unknown[]];
  setup?: Setup;
  trust: Trust;
  options?: object;
}

function ask({ agent, ask: [method, ...given], setup, trust, options }: Vector): unknown {
  const matrix = load(trust);
  try {
    if (method === "setups") return { setups: matrix.setups(agent) };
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

console.log(JSON.stringify((JSON.parse(vectors) as Vector[]).map(ask)));
