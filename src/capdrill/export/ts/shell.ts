/** One simple command. Words keep their quotes, since agents match on the text. */
interface Segment {
  after: string;
  words: string[];
}

// Stand-ins that no literal word can equal.
const NAME = "<name>";
const NUMBER = "<number>";

function trimmed(command: string): string {
  let start = 0;
  let end = command.length;
  while (start < end && " \t\n".includes(command.charAt(start))) start++;
  while (start < end && " \t\n".includes(command.charAt(end - 1))) end--;
  return command.slice(start, end);
}

function fullMatch(pattern: string, word: string): boolean {
  return new RegExp(`^(?:${pattern})$`).test(word);
}

/** The simple commands of a pipeline or list, or null if there is anything else in it. */
function parse(command: string): Segment[] | null {
  const text = trimmed(command);
  if (text.length > MAX_LENGTH) return null;
  const token = new RegExp(TOKEN, "y");
  let last: Segment = { after: "", words: [] };
  const segments = [last];
  while (token.lastIndex < text.length) {
    const match = token.exec(text);
    if (!match) return null;
    const [, word, operator] = match;
    if (word) {
      last.words.push(word);
    } else if (last.words.length > 0) {
      last = { after: operator!, words: [] };
      segments.push(last);
    } else if (operator !== "\n") {
      return null;
    }
  }
  return last.words.length > 0 ? segments : null;
}

/** The words with plain operands blanked out. Commands with one outline are alike. */
function outline(words: string[]): string[] {
  const program = words[0]!;
  if (fullMatch(DATA_PROGRAMS, program)) return [program, ...words.slice(1).map(blank)];
  if (program === "sed" && words.length === 4) return [...words.slice(0, 3), blank(words[3]!)];
  return words;
}

function blank(word: string): string {
  if (/^[0-9]+$/.test(word)) return NUMBER;
  return fullMatch(PLAIN, word) && !new RegExp(GUARDED).test(word.toLowerCase()) ? NAME : word;
}
