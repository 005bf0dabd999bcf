interface Grounds {
  basis: Basis;
  /** If they are neighbours, the older version comes first. */
  results: Result[];
}

function inferredFrom({ basis, results }: Grounds): string[] {
  return basis === "observed" ? [] : inOrder(results.map((result) => result.version));
}

/** Of the results that drilled the row: those just before the version, in it, and just after. */
function nearest(lineage: Result[], version: string, row: Row): [Result[], Result[], Result[]] {
  const seen = lineage.filter((result) => drilled(result, row));
  const there = atVersion(seen, version);
  if (there.length > 0 || !isVersion(version)) return [[], there, []];
  const places = seen.map((result) => result.version).filter(isVersion).map(place).sort();
  const last = places.filter((at) => at < place(version)).pop();
  const first = places.find((at) => at > place(version));
  const placed = (at?: string) => seen.filter((result) => place(result.version) === at);
  return [placed(last), [], placed(first)];
}

/** The results that would speak for a version without the row, if they agree. */
function neighbours(lineage: Result[], version: string, row: Row, engine?: string | null) {
  const [before, , after] = nearest(lineage, version, row);
  const [last, first] = [before[0]?.version, after[0]?.version];
  const lack = `${row} was not drilled in ${version}`;
  if (last === undefined) {
    if (first === undefined) return `${lack}, nor in a version that it can be compared with`;
    return `${lack}, which is older than ${first}, the first in which it was`;
  }
  if (first === undefined && !withinAMinor(last, version)) {
    return `${lack}, which is more than one minor version past ${last}`;
  }
  const grounds: Grounds = { basis: first ? "between" : "carried", results: [...before, ...after] };
  if (withEngine(grounds.results, engine).length > 0) return grounds;
  return `${lack}, nor with engine ${engine} in ${inferredFrom(grounds).join(" or ")}`;
}

/** Why neighbours do not speak for the version after all. Empty if they do. */
function disagreement({ results }: Grounds, version: string, row: Row, judge: Judge): string {
  const lack = `${row} was not drilled in ${version}`;
  const doubt = (result: Result, why: string) =>
    `${lack}, and is unknown in ${result.version}: ${why || "no reason given"}`;
  const blank = results.find((result) => own(result.cells, row)?.value === null);
  if (blank) return doubt(blank, blank.cells[row]!.reason);
  for (let n = 1; n < results.length; n++) {
    const pair = [results[n - 1]!, results[n]!];
    const [was, now] = pair.map(judge) as [Answer, Answer];
    const sameValue = same(was.value, now.value);
    if (sameValue && was.state === now.state && was.applies === now.applies) continue;
    const unsure = (it: Answer) => it.unknown && it.applies && (it.value === null || sameValue);
    const at = [was, now].findIndex(unsure);
    if (at >= 0) return doubt(pair[at]!, [was, now][at]!.reason);
    const twins = pair[0]!.version === pair[1]!.version;
    const ends = pair.map((r) => (twins && r.engine ? `${r.version} with ${r.engine}` : r.version));
    return `${lack}, and it changed between ${ends.join(" and ")}`;
  }
  return "";
}

function withinAMinor(older: string, version: string): boolean {
  const [old, now] = [releaseOf(older), releaseOf(version)];
  return now[0] === old[0] && Number(now[1] ?? 0) <= Number(old[1] ?? 0) + 1;
}
