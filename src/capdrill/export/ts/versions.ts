const RELEASE = /^v?(?:(\d{1,9})!)?((?:\d{1,18}\.)*\d{1,18})([^+]*)(?:\+[^]*)?$/;
const PRINTED = /(?:^|[^A-Za-z0-9.])[vV]?(\d+(?:\.\d+)+[0-9A-Za-z.+-]*)/g;
const ORDERS = new Map<string, string>();

/** Its numbers, without the zeros at the end. None if it is no version. */
function releaseOf(version: string): string[] {
  const numbers = RELEASE.exec(version)?.[2]!.replace(/(\.0+)+$/, "");
  return numbers?.split(".").map((number) => number.padStart(18, "0")) ?? [];
}

function order(version: string): string {
  return remembered(ORDERS, version, () => sortKey(version));
}

/** A label after a hyphen is npm's. In a label, dev < its end < a number < a text. */
function sortKey(version: string): string {
  const [, epoch = "", , label = version] = RELEASE.exec(version) ?? [];
  const isNpms = label.startsWith("-");
  const words: string[] =
    (isNpms ? label.slice(1).match(/[0-9A-Za-z-]+/g) : label.toLowerCase().match(/\d+|[a-z]+/g)) ?? [];
  const stage = isNpms ? 0 : words.length === 0 ? 1 : words[0] === "post" ? 2 : 0;
  const keys = words.map((word) => {
    if (word === "dev" && !isNpms) return "0";
    return /^\d{1,18}$/.test(word) ? `2${word.padStart(18, "0")}` : `3${word}`;
  });
  return `${epoch.padStart(9, "0")}${releaseOf(version).join(".")} ${stage}${[...keys, "1"].join()} `;
}

/** Equal for two spellings of one release. A local build comes just after its release. */
function place(version: string): string {
  return order(version) + (version.includes("+") ? version.slice(version.indexOf("+") + 1) : "");
}

function isVersion(text: string): boolean {
  return RELEASE.test(text);
}

function inOrder(versions: readonly string[]): string[] {
  return sortedBy(distinct(versions), (version) => [place(version)]);
}

/** Those of the first line. If that has none, or is a warning, those of all the others. */
function versionsIn(text: string): string[] {
  const lines = text.replace(/\x1b\[[0-9;]*m/g, "").split("\n");
  const found = lines
    .filter((line) => /[^ \t\r]/.test(line) && !/warn|deprecat|error/i.test(line))
    .map((line) => (/[\^~<>]|\d\.[xX*]/.test(line) ? [] : Array.from(line.matchAll(PRINTED))))
    .map((matches) => matches.map((match) => match[1]!.replace(/[.+-]+$/, "")));
  const versions = found[0]?.length ? found[0] : found.flat();
  return grouped(versions.filter(isVersion), place).map((spellings) => spellings.pop()!);
}

/** A string that a result has stands for itself. */
function versionMeant(text: string, results: Result[]): string | null {
  if (results.some((result) => result.version === text)) return text;
  const versions = versionsIn(text);
  return versions.length === 1 ? versions[0]! : null;
}

function whyNoVersion(text: string): string {
  const versions = versionsIn(text).join(", ");
  return versions ? `that names several versions: ${versions}` : "that is no version";
}

function atVersion(results: Result[], version: string): Result[] {
  const exact = results.filter((result) => result.version === version);
  if (exact.length > 0 || !isVersion(version)) return exact;
  return results.filter((result) => place(result.version) === place(version));
}

function engineVersion(engine: string): string {
  return engine.slice(engine.lastIndexOf(" ") + 1);
}

/** `codex-cli 0.177.3` is `codex 0.177.3`: it has the engine's version, and its name. */
function withEngine(results: Result[], text: string | null | undefined): Result[] {
  const exact = results.filter((result) => text == null || result.engine === text);
  if (text == null || exact.length > 0) return exact;
  const versions = versionsIn(text).map(place);
  return results.filter(({ engine }) => {
    if (!engine || !same(versions, [place(engineVersion(engine))])) return false;
    const name = engine.slice(0, engine.lastIndexOf(" ") + 1).split("/").pop()!;
    return wordsOf(name).every((word) => wordsOf(text).includes(word));
  });
}

/** Whether an undrilled version seems to be that of the program inside an adapter. */
function notTheAdapters(text: string, version: string, adapter: Result[], all: Result[]): boolean {
  const engines = distinct(adapter.flatMap((result) => result.engine ?? []));
  const words = wordsOf(text);
  if (engines.length === 0 || words.includes("acp")) return false;
  const { id, surface } = adapter[0]!;
  const bare = all.filter((result) => !result.engine && result.surface !== surface);
  const inner = [...engines.map(engineVersion), ...bare.map((result) => result.version)];
  const names = wordsOf([id, ...engines].join(" "));
  if (words.some((word) => names.includes(word) && !wordsOf(`v ${version}`).includes(word))) {
    return inner.some((each) => releaseOf(each)[0] === releaseOf(version)[0]);
  }
  return inner.some((each) => place(each) === place(version));
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[a-z]+/g) ?? [];
}
