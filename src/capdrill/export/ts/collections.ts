// Python's dicts, sets and sort keys, for plain objects and arrays.

type SortKey = (string | number | boolean)[];

/** A record's own entry: "constructor" is not a mode. */
export function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.prototype.hasOwnProperty.call(record, key) ? record[key] : undefined;
}

export function distinct<T>(items: readonly T[]): T[] {
  return Array.from(new Set(items));
}

export function sortedBy<T>(items: readonly T[], key: (item: T) => SortKey): T[] {
  const keyed = items.map((item) => ({ item, key: key(item) }));
  keyed.sort((one, other) => {
    const at = one.key.findIndex((part, n) => part !== other.key[n]);
    return at < 0 ? 0 : one.key[at]! < other.key[at]! ? -1 : 1;
  });
  return keyed.map(({ item }) => item);
}

export function grouped<T>(items: readonly T[], key: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = key(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return Array.from(groups.values());
}

export function mapValues<T, U>(record: Record<string, T>, change: (item: T, key: string) => U) {
  return Object.fromEntries(Object.entries(record).map(([key, item]) => [key, change(item, key)]));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON in which the order of keys does not show. */
export function canonical(value: unknown): string {
  if (!isRecord(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join()}}`;
}

export function same(one: unknown, other: unknown): boolean {
  return one === other || canonical(one) === canonical(other);
}

/** A store's versions repeat themselves. What is kept is bounded, since callers choose the keys. */
export function remembered<T>(kept: Map<string, T>, key: string, compute: () => T): T {
  if (!kept.has(key)) {
    if (kept.size >= 4096) kept.clear();
    kept.set(key, compute());
  }
  return kept.get(key)!;
}
