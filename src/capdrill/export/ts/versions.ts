// The one order of versions, as strings that sort, and versions as command lines print them.

import { distinct, grouped, remembered, sortedBy } from "./collections.js";
import { COLOUR, NOISE, PRINTED, RANGE } from "./data.js";

const RELEASE = /^v?(?:(\d{1,9})!)?((?:\d{1,18}\.)*\d{1,18})([^+]*)(?:\+[^]*)?$/;
const ORDERS = new Map<string, string>();

/** Its numbers, without the zeros at the end. None if it is no version. */
export function releaseOf(version: string): string[] {
  const numbers = RELEASE.exec(version)?.[2]!.replace(/(\.0+)+$/, "");
  return numbers?.split(".").map((number) => number.padStart(18, "0")) ?? [];
}

export function order(version: string): string {
  return remembered(ORDERS, version, () => sortKey(version));
}

/** A label after a hyphen is npm's. In a label, dev < its end < a number < a text. */
function sortKey(version: string): string {
  const [, epoch = "", , label = version] = RELEASE.exec(version) ?? [];
  const isNpms = label.startsWith("-");
  const text = isNpms ? label.slice(1) : label.toLowerCase();
  const words: string[] = text.match(isNpms ? /[0-9A-Za-z-]+/g : /\d+|[a-z]+/g) ?? [];
  const stage = isNpms ? 0 : words.length === 0 ? 1 : words[0] === "post" ? 2 : 0;
  const keys = words.map((word) => {
    if (word === "dev" && !isNpms) return "0";
    return /^\d{1,18}$/.test(word) ? `2${word.padStart(18, "0")}` : `3${word}`;
  });
  const release = epoch.padStart(9, "0") + releaseOf(version).join(".");
  return `${release} ${stage}${[...keys, "1"].join()} `;
}

/** Equal for two spellings of one release. A local build comes just after its release. */
export function place(version: string): string {
  return order(version) + (version.includes("+") ? version.slice(version.indexOf("+") + 1) : "");
}

export function isVersion(text: string): boolean {
  return RELEASE.test(text);
}

export function inOrder(versions: readonly string[]): string[] {
  return sortedBy(distinct(versions), (version) => [place(version)]);
}

/** Those of the first line. If that has none, or is a warning, those of all the others. */
export function versionsIn(text: string): string[] {
  const printed = new RegExp(PRINTED, "g");
  const found = text
    .replace(new RegExp(COLOUR, "g"), "")
    .split("\n")
    .filter((line) => /[^ \t\r]/.test(line) && !new RegExp(NOISE, "i").test(line))
    .map((line) => (new RegExp(RANGE).test(line) ? [] : [...line.matchAll(printed)]))
    .map((matches) => matches.map((match) => match[1]!.replace(/[.+-]+$/, "")));
  const versions = found[0]?.length ? found[0] : found.flat();
  return grouped(versions.filter(isVersion), place).map((spellings) => spellings.pop()!);
}

export function engineVersion(engine: string): string {
  return engine.slice(engine.lastIndexOf(" ") + 1);
}

export function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[a-z]+/g) ?? [];
}
