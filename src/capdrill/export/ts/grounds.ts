/** Results that all have to agree, or the reason why there are none. */
type Found = Grounds[] | string;

function groundsFor(question: Question, row: Row, judge: Judge): Found {
  const results = inSetup(question);
  const found = typeof results === "string" ? results : ofAnyAge(question, results, row, judge);
  if (typeof found === "string") return found;
  const kept: Grounds[] = [];
  for (const grounds of found) {
    const dated = grounds.results.map((result) => {
      const days = own(result.row_days ?? {}, row);
      return days ? { ...result, observed_on: days[0], as_of: days[1] } : result;
    });
    const usable = fresh(dated, question.trust, exemptFromAge(question, grounds));
    if (typeof usable === "string") return usable;
    kept.push({ basis: grounds.basis, results: usable });
  }
  return kept;
}

/** The results that come closest to a question, whether or not they may answer it. */
function nearby(question: Question, row: Row): Result[] {
  const results = inSetup(question);
  if (typeof results === "string") return [];
  const text = question.setup.version;
  const version = text == null ? null : versionMeant(text, results);
  if (version === null) return results.filter((result) => drilled(result, row));
  return grouped(results, lineageOf).flatMap((lineage) => nearest(lineage, version, row).flat());
}

function ofAnyAge(question: Question, results: Result[], row: Row, judge: Judge): Found {
  const { version: text, anyVersion, infer } = question.setup;
  if (text == null) return allVersions(question, { basis: "observed", results }, row);
  const version = versionMeant(text, results);
  const there = version === null ? [] : atVersion(results, version);
  const undrilled = version !== null && there.length === 0;
  const inner = undrilled && notTheAdapters(text, version, results, question.results);
  if (infer && version !== null && !inner) return inferred(question, results, version, row, judge);
  const lacking = question.sparse && !there.some((result) => drilled(result, row));
  if (there.length > 0 && !(lacking && anyVersion)) return observedIn(question, there, row);
  if (anyVersion) return allVersions(question, { basis: "carried", results }, row);
  let reason = notDrilled(question.agent, "version", version || text, results);
  if (version === null) return `${reason}; ${whyNoVersion(text)}`;
  if (inner) reason += `; ${version} seems to be the engine's version, not the adapter's`;
  const surfaces = atVersion(question.results, version).map((result) => result.surface);
  const others = distinct(surfaces).filter((surface) => surface !== results[0]!.surface);
  const hints = others.sort().map((surface) => `surface="${surface}"`).join(" or ");
  return hints ? `${reason}; ${hints} has that version` : reason;
}

function allVersions(question: Question, grounds: Grounds, row: Row): Found {
  const fit = ofEngine(question, grounds.results);
  if (typeof fit === "string") return fit;
  const results = fit.filter((result) => !patchy(question) || drilled(result, row));
  return results.length > 0 ? [{ ...grounds, results }] : `${row} was not drilled in any version`;
}

function observedIn(question: Question, there: Result[], row: Row): Found {
  const fit = ofEngine(question, there);
  if (typeof fit === "string") return fit;
  // Another engine of the version may fill a gap, but not another platform.
  const covered = patchy(question) ? fit.filter((it) => drilled(it, row)).map(lineageOf) : [];
  const results = fit.filter((it) => drilled(it, row) || !covered.includes(lineageOf(it)));
  return [{ basis: "observed", results }];
}

function inferred(question: Question, all: Result[], version: string, row: Row, judge: Judge) {
  const lineages = grouped(all, lineageOf);
  const seen = atVersion(all, version).filter((result) => drilled(result, row)).map(lineageOf);
  const there = atVersion(all, version).filter((result) => seen.includes(lineageOf(result)));
  const found = there.length > 0 ? observedIn(question, there, row) : [];
  if (typeof found === "string") return found;
  const states = found.flatMap(({ results }) => results.map((result) => judge(result).state));
  const clash = (near: Grounds | string) =>
    typeof near === "string" ? "" : disagreement(near, version, row, judge);
  for (const lineage of lineages.filter((each) => !seen.includes(lineageOf(each[0]!)))) {
    const near = neighbours(lineage, version, row, question.setup.engine);
    if (there.length > 0 && atVersion(lineage, version).length === 0) {
      // As without `infer`, a setup that lacks the version is left out, unless it objects.
      const answers = typeof near === "string" ? [] : near.results.map(judge);
      if (answers.every((answer) => answer.unknown || states.includes(answer.state))) continue;
    }
    let more: Found = typeof near === "string" ? near : clash(near) || [near];
    if (typeof near === "string" && question.setup.anyVersion) {
      // Neighbours that disagree are not overruled by naming an engine that neither has.
      more =
        clash(neighbours(lineage, version, row)) ||
        allVersions(question, { basis: "carried", results: lineage }, row);
    }
    if (typeof more === "string") {
      return `${located(lineage[0]!, "")}: ${more}${lineages.length > 1 ? "; name the setup" : ""}`;
    }
    found.push(...more);
  }
  return found;
}

function ofEngine({ agent, setup }: Question, results: Result[]): Result[] | string {
  const fit = withEngine(results, setup.engine);
  return fit.length > 0 ? fit : notDrilled(agent, "engine", setup.engine, results);
}

function exemptFromAge(question: Question, grounds: Grounds): (result: Result) => boolean {
  if (question.trust.maxAgeDays !== undefined) return () => false;
  // Neither a release nor its dependencies of a fixed day ever change.
  if (question.setup.version != null && grounds.basis !== "carried") return (it) => it.as_of !== "";
  if (!question.sparse) return () => false;
  // A store's past is old by nature, and can only take an answer away. Its newest must be fresh.
  const oldestFirst = sortedBy(grounds.results, (result) => [place(result.version)]);
  const newest = new Map(oldestFirst.map((result) => [lineageOf(result), place(result.version)]));
  return (result) => place(result.version) < newest.get(lineageOf(result))!;
}

/** What tells apart the results of one agent, surface, profile and model, besides the release. */
function lineageOf({ platform, root, kind }: Result): string {
  return `${root} ${kind} ${platform}`;
}
