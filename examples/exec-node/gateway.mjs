// This stands for your gateway. It knows nothing of capdrill.
import {execFile} from "node:child_process";
import {promisify} from "node:util";

const AGENTS = {
  codex: {
    args: (session) => ["exec", "--json", ...(session ? ["resume", session] : []), "--", "-"],
    session: (event) => event.thread_id,
    reply: (event) => event.item?.type === "agent_message" && event.item.text,
  },
  claude: {
    args: (session) => ["-p", "--output-format", "json", ...(session ? ["--resume", session] : [])],
    session: (event) => event.session_id,
    reply: (event) => event.result,
  },
};

export async function ask(name, prompt, session) {
  const agent = AGENTS[name];
  const running = promisify(execFile)(name, agent.args(session));
  running.child.stdin.end(prompt);
  const events = (await running).stdout.trim().split("\n").map((line) => JSON.parse(line));
  const last = (read) => events.map(read).findLast(Boolean);
  return {session: last(agent.session), reply: last(agent.reply)};
}
