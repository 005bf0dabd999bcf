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
interface Fields {
  value: Record<string, unknown>;
  where: string;
}

function parseJson(saved: string, file: string): Fields {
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

function refuse(where: string, cause: string): never {
  throw new MatrixError(`${where.replace(/[.: ]+$/, "")}: ${cause}`);
}

function fieldsOf(value: unknown, where: string): Fields {
  return isRecord(value) ? { value, where } : refuse(where, "expected an object");
}

function has({ value }: Fields, key: string): boolean {
  return own(value, key) != null;
}

function field<K extends keyof Kinds>(of: Fields, key: string, kind: K, usual?: Kinds[K]) {
  const found = own(of.value, key) ?? usual ?? refuse(of.where, `'${key}' is missing`);
  const actual = Array.isArray(found) ? "list" : typeof found;
  if (actual !== kind) refuse(of.where, `'${key}' must be ${kind}, not ${actual}`);
  return found as Kinds[K];
}

function wordField(of: Fields, key: string, words: string[]): string {
  const word = field(of, key, "string");
  if (words.includes(word)) return word;
  return refuse(of.where, `unknown ${key} '${word}'. Choose from: ${words.join(", ")}.`);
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

function textByKey(of: Fields, key: string): Record<string, string> {
  const inner = fieldsOf(field(of, key, "object", {}), of.where + key);
  return mapValues(inner.value, (_, name) => field(inner, name, "string"));
}

function listed(of: Fields, key: string, usual?: []): Fields[] {
  return field(of, key, "list", usual).map((it, n) => fieldsOf(it, `${of.where}${key}[${n}].`));
}

function named(of: Fields, key: string, usual?: Record<string, never>): Record<string, Fields> {
  const items = field(of, key, "object", usual);
  return mapValues(items, (item, name) => fieldsOf(item, `${of.where}${key}.${name}.`));
}
