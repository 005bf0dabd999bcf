// The wording of reasons. The English is Python's, in truth/reasons.py.

import { distinct } from "./collections.js";
import { type Reason, REASONS } from "./data.js";

export function say(reason: Reason, fields: Record<string, unknown> = {}): string {
  return fill(REASONS[reason]!, fields);
}

/** A template of Python's `str.format`, with its named fields filled in. */
export function fill(template: string, fields: Record<string, unknown>): string {
  return template.replace(/\{(\w+)\}/g, (_, name: string) => String(fields[name]));
}

/** A store has hundreds of versions, and a reason is for a person. */
export function aFew(items: string[], separator: string): string {
  const all = distinct(items);
  if (all.length > 12) all.splice(4, all.length - 8, say("MORE", { count: all.length - 8 }));
  return all.join(separator);
}

export function shown(value: unknown): string {
  return Array.isArray(value) ? value.join(", ") || "none" : String(value ?? "unrecorded");
}
