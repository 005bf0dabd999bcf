// A matrix or a store on disk, which only Node can read.

import { READ_WHOLE, STORE_FORMAT } from "./data.js";
import {
  checkFormat, field, type Fields, knownRows, parseJson, readDocument, readRun, refuse,
} from "./document.js";
import { settled } from "./folding.js";
import type { Result, Results } from "./records.js";

/** The little of Node's `fs` that is used, so that the module needs no Node types. */
interface Files {
  readFileSync(path: string): Uint8Array;
  readdirSync(path: string): string[];
  realpathSync(path: string): string;
  existsSync(path: string): boolean;
  statSync(path: string): { isDirectory(): boolean };
}

declare const TextDecoder: new (
  encoding: string,
  options: { fatal: boolean },
) => { decode(bytes: Uint8Array): string };

export async function readPath(path: string): Promise<Results> {
  // In a variable, the name is resolved neither by the compiler nor by a bundler.
  const name = "node:fs";
  const fs = (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)) as Files;
  const folder = /(^|[\\/])store\.json$/.test(path) ? path.slice(0, -10) || "." : path;
  if (fs.existsSync(`${folder}/store.json`)) return readStore(fs, fs.realpathSync(folder));
  return readDocument(readJson(fs, isFolder(fs, path) ? `${path}/matrix.json` : path));
}

/** It lists its files at once. Of a big store, it reads an agent's when that is first asked for. */
function readStore(fs: Files, folder: string): Results {
  function read(file: string): Fields {
    const root = readJson(fs, file);
    checkFormat(root, STORE_FORMAT);
    return root;
  }
  const folders = (at: string) => namesIn(fs, at).filter((name) => isFolder(fs, `${at}/${name}`));
  const filesIn = (at: string) =>
    namesIn(fs, at).flatMap((name) => (name.endsWith(".json") ? `${at}/${name}` : []));
  read(`${folder}/store.json`);
  const descriptions = filesIn(`${folder}/rows`).map(read);
  const meant = knownRows(descriptions.map((root) => [field(root, "name", "string"), root]));
  const places = folders(`${folder}/runs`).flatMap((agent) =>
    folders(`${folder}/runs/${agent}`).map((surface) => ({
      agent: unquoted(agent).toLowerCase(),
      surface: unquoted(surface),
      files: filesIn(`${folder}/runs/${agent}/${surface}`),
    })),
  );
  const cache = new Map<string, Result[]>();
  function results(agent: string): Result[] {
    const files = places.flatMap((it) => (it.agent === agent ? it.files : []));
    if (files.length > 0 && !cache.has(agent)) {
      cache.set(agent, settled(files.map((file) => readRun(read(file), meant))));
    }
    return cache.get(agent) ?? [];
  }
  if (places.reduce((sum, { files }) => sum + files.length, 0) <= READ_WHOLE) {
    for (const { agent } of places) results(agent);
  }
  const surfaces = places.map((it) => it.surface);
  return { settled: results, rows: meant.rows, surfaces, sparse: true };
}

function readJson(fs: Files, file: string): Fields {
  let text: string;
  try {
    const bytes = fs.readFileSync(file);
    // Windows' shells save UTF-16.
    const bigEndian = bytes[0] === 0xfe || bytes[0] === 0;
    const littleEndian = bytes[0] === 0xff || bytes[1] === 0;
    const encoding = bigEndian ? "utf-16be" : littleEndian ? "utf-16le" : "utf-8";
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    refuse(file, (error as Error).message);
  }
  return parseJson(text, file);
}

/** Hidden files are drafts, or another program's. */
function namesIn(fs: Files, folder: string): string[] {
  try {
    return fs.readdirSync(folder).filter((name) => !name.startsWith(".")).sort();
  } catch (error) {
    // git keeps no empty folder.
    if ((error as { code?: string }).code === "ENOENT") return [];
    return refuse(folder, (error as Error).message);
  }
}

function isFolder(fs: Files, path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path).isDirectory();
}

function unquoted(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}
