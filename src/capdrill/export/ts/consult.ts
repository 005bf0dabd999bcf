/** The answer that all the results that speak for a question agree on. */
function consult(question: Question, row: Row, judge: Judge): Answer {
  const found = groundsFor(question, row, judge);
  if (typeof found === "string") return unknown(found);
  const results = found.flatMap((grounds) => grounds.results);
  const basis = weakest(found.map((grounds) => grounds.basis));
  const answers = results.map(judge);
  const first = answers[0]!;
  if (answers.some((answer) => answer.state !== first.state)) {
    const differ = unknown(`the results differ, so name the setup: ${sides(results, answers)}`);
    return basis === "observed" ? { ...differ, basis } : differ;
  }
  let reason = aFew(results.map((r, n) => `${label(r, r.version)}: ${answers[n]!.reason}`), "; ");
  if (basis !== "observed") {
    const text = question.setup.version ?? "";
    const how = basis === "carried" ? "carried over to" : "inferred for";
    reason = `${how} ${versionMeant(text, results) || text} from ${reason}`;
  }
  const agreed = answers.every((answer) => same(answer.value, first.value));
  const value = agreed ? (JSON.parse(JSON.stringify(first.value)) as Value | null) : null;
  const answer = answerOf(first.state, reason, value, answers.some((each) => each.applies));
  if (!results.some((result) => drilled(result, row))) return answer;
  return { ...answer, basis, inferredFrom: inOrder(found.flatMap(inferredFrom)) };
}

function sides(results: Result[], answers: Answer[]): string {
  const places = grouped(results, (result) => located(result));
  const twins = new Set(places.filter((it) => it.some((r) => r.engine !== it[0]!.engine)).flat());
  const all = results.map((result, n) => {
    const engine = twins.has(result) ? ` with ${result.engine ?? "no engine"}` : "";
    return `${answers[n]!.state} for ${located(result)}${engine}`;
  });
  // Of a long history, the places where it changes.
  const changes = (n: number) =>
    answers.slice(Math.max(n - 1, 0), n + 2).some((each) => each.state !== answers[n]!.state);
  return aFew(all.filter((_, n) => all.length <= 12 || changes(n)), "; ");
}
