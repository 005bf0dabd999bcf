/** A record's own entry: "constructor" is not a mode. */
function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.prototype.hasOwnProperty.call(record, key) ? record[key] : undefined;
}

function distinct<T>(items: readonly T[]): T[] {
  return Array.from(new Set(items));
}

function sortedBy<T>(items: readonly T[], key: (item: T) => Key): T[] {
  const keyed = items.map((item) => ({ item, key: key(item) }));
  keyed.sort((one, other) => {
    const at = one.key.findIndex((part, n) => part !== other.key[n]);
    return at < 0 ? 0 : one.key[at]! < other.key[at]! ? -1 : 1;
  });
  return keyed.map(({ item }) => item);
}

function grouped<T>(items: readonly T[], key: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = key(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return Array.from(groups.values());
}

function mapValues<T, U>(record: Record<string, T>, change: (item: T, key: string) => U) {
  return Object.fromEntries(Object.entries(record).map(([key, item]) => [key, change(item, key)]));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON in which the order of keys does not show. */
function canonical(value: unknown): string {
  if (!isRecord(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join()}}`;
}

function same(one: unknown, other: unknown): boolean {
  return one === other || canonical(one) === canonical(other);
}

/** A store has hundreds of versions, and a reason is for a person. */
function aFew(items: string[], separator: string): string {
  const all = distinct(items);
  if (all.length > 12) all.splice(4, all.length - 8, `${all.length - 8} more`);
  return all.join(separator);
}

/** A store's versions repeat themselves. What is kept is bounded, since callers choose the keys. */
function remembered<T>(kept: Map<string, T>, key: string, compute: () => T): T {
  if (!kept.has(key)) {
    if (kept.size >= 4096) kept.clear();
    kept.set(key, compute());
  }
  return kept.get(key)!;
}
