export interface Matrix {
  /** An agent by capdrill's name or a gateway's. One that was not drilled answers unknown. */
  agent(name: string, setup?: Setup): Agent;
  supports(agent: string, row: Row, options?: Setup & { value?: string | boolean }): Answer;
  /** The setups in which an agent was drilled, each as `agent` and `supports` take it. */
  setups(agent: string): Setup[];
}

interface Source {
  results(agent: string): Result[];
  rows: Rows;
  surfaces: string[];
  sparse: boolean;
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
  return matrixOf(sourceOf(RESULTS, { ...TABLE, ...EXPORTED_ROWS }, SPARSE), first);
}

/** The content of a matrix.json, as text or parsed. Throws MatrixError. */
export function fromJson(document: unknown, trust: Trust = {}): Matrix {
  // Parsed anew, it is out of reach of the caller's later changes.
  const text = typeof document === "string" ? document : JSON.stringify(document ?? null);
  return matrixOf(readDocument(parseJson(text, "matrix.json")), trust);
}

function sourceOf(all: Result[], rows: Rows, sparse: boolean): Source {
  return { results: () => all, rows, surfaces: all.map((result) => result.surface), sparse };
}

function matrixOf(source: Source, trust: Trust): Matrix {
  checkTrust(trust);
  const surfaces = distinct([...SURFACES, ...source.surfaces.sort()]);
  const resultsOf = (id: string) => source.results(id).filter((it) => it.id.toLowerCase() === id);
  function agent(name: string, setup: Setup = {}): Agent {
    checkSetup(setup, surfaces);
    const id = agentId(name);
    const asked = { agent: id, setup: { ...setup }, results: resultsOf(id) };
    return agentOf({ ...asked, trust, sparse: source.sparse }, source.rows);
  }
  return {
    agent,
    supports: (name, row, { value, ...setup } = {}) => agent(name, setup).supports(row, value),
    setups: (name) =>
      resultsOf(agentId(name))
        .filter((result) => trusted(result, trust))
        .map((result) => Object.fromEntries(PARTS.map((part) => [part, result[part]])) as Setup),
  };
}
