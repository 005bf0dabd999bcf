// ACP's methods as calls of llm-cli-gateway's MCP tools, with the gateway's defaults.
// Each turn is a job, since only a job can be cancelled.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { GatewayError, sendUpdate, serve, systemTextOf } from "./acp-stdio.mjs";

// By the agent's program. The modes, the model and the settings are those of the agent's target file.
const PROVIDERS = {
  claude: {
    modes: ["acceptEdits", "plan"],
    modeKey: "permissionMode",
    model: "haiku",
    settings: ({ allow, effort, system }) => ({
      allowedTools: allow && ["Bash"],
      effort,
      appendSystemPrompt: system,
    }),
    // The caller names a new conversation.
    opening: (sessionId) => ({ sessionId, createNewSession: true }),
    // An id alone would ask for a new conversation under that id.
    goingOn: (sessionId) => ({ sessionId, continueSession: true }),
    fork: (request) => ["claude_request_async", { ...request, forkSession: true }],
  },
  codex: {
    modes: ["read-only", "workspace-write", "danger-full-access"],
    modeKey: "sandboxMode",
    model: "other-model",
    settings: ({ allow, effort, system }) => ({
      configOverrides: {
        sandbox_mode: allow && "workspace-write",
        model_reasoning_effort: effort,
        developer_instructions: system,
      },
    }),
    opening: () => ({ createNewSession: true }),
    goingOn: (sessionId) => ({ sessionId }),
    fork: (request) => ["codex_fork_session", request],
  },
};
const DEFAULT = "default";
// The largest page of a job's output.
const WHOLE = 2_000_000;

const [entry, command] = process.argv.slice(2);
const cli = basename(command);
const provider = PROVIDERS[cli];
if (!provider) throw new Error(`this shim drives only ${Object.keys(PROVIDERS)}, not ${cli}`);

const gateway = spawn(process.execPath, [entry], { stdio: ["pipe", "pipe", "inherit"] });
const ended = once(gateway, "exit").then(([status]) => process.exit(status ?? 1));
const calls = [];
createInterface({ input: gateway.stdout }).on("line", (line) => {
  const message = JSON.parse(line);
  if (!message.method) calls[message.id](message);
});

function tell(message) {
  gateway.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

async function call(method, params) {
  const answer = new Promise((resolve) => tell({ id: calls.push(resolve) - 1, method, params }));
  const { result, error } = await answer;
  if (error) throw new GatewayError({ message: error.message });
  return result;
}

async function tool(name, values) {
  const answer = await call("tools/call", { name, arguments: values });
  const { isError, content, structuredContent } = answer;
  if (isError) throw new GatewayError({ message: content[0].text });
  return structuredContent ?? JSON.parse(content[0].text);
}

// ACP needs an id before the provider has told its own. A client keeps such notes outside the home.
const notes = `${tmpdir()}/llm-cli-gateway-client`;
mkdirSync(notes, { recursive: true });
const noteOf = (sessionId) => `${notes}/${encodeURIComponent(sessionId)}.id`;
const nativeId = (sessionId) =>
  existsSync(noteOf(sessionId)) ? readFileSync(noteOf(sessionId), "utf8") : sessionId;

const sessions = new Map();
const placeOf = (params) => ({ cwd: params.cwd, system: systemTextOf(params) });

function opened(sessionId, session) {
  sessions.set(sessionId, { mode: DEFAULT, ...session });
  const availableModes = [DEFAULT, ...provider.modes].map((id) => ({ id, name: id }));
  const availableModels = [DEFAULT, provider.model].map((modelId) => ({ modelId, name: modelId }));
  const options = ["low", "medium", "high"].map((value) => ({ value }));
  return {
    sessionId,
    configOptions: [{ id: "effort", category: "thought_level", currentValue: DEFAULT, options }],
    modes: { currentModeId: DEFAULT, availableModes },
    models: { currentModelId: DEFAULT, availableModels },
  };
}

function saved({ data }) {
  const path = `${notes}/${randomUUID()}.png`;
  writeFileSync(path, data, "base64");
  return path;
}

/** The tool that takes this turn, and its arguments. */
function requestFor(session, { sessionId, prompt, _meta }) {
  const { cwd, mode, model, isNew, parent } = session;
  const blocks = Object.groupBy(prompt, (block) => block.type);
  const request = {
    prompt: blocks.text.map((block) => block.text).join("\n"),
    images: blocks.image?.map(saved),
    workingDir: cwd,
    model,
    ...(isNew ? provider.opening(sessionId) : provider.goingOn(nativeId(parent ?? sessionId))),
    ...provider.settings({ ...session, allow: mode === DEFAULT ? _meta?.allow : undefined }),
    ...(mode === DEFAULT ? {} : { [provider.modeKey]: mode }),
  };
  return parent ? provider.fork(request) : [`${cli}_request_async`, request];
}

async function resultOf(jobId) {
  let job;
  do {
    const afterProgressSeq = job?.progress.nextAfterSeq;
    ({ job } = await tool("llm_job_watch", { jobId, afterProgressSeq }));
  } while (["queued", "running"].includes(job.status));
  return tool("llm_job_result", { jobId, maxChars: WHOLE });
}

async function takeTurn(params) {
  const { sessionId } = params;
  const session = sessions.get(sessionId);
  const isFirst = session.isNew || session.parent;
  const started = tool(...requestFor(session, params));
  // The tool for a fork answers at once, unless it defers to a job.
  const job = started.then((answer) => answer.job?.id ?? answer.jobId);
  Object.assign(session, { isNew: false, parent: undefined, job });
  const jobId = await job;
  const { result, parsed } = jobId ? await resultOf(jobId) : { result: asResult(await started) };
  const { status, exitCode, providerSessionId } = result;
  if (isFirst && providerSessionId) writeFileSync(noteOf(sessionId), providerSessionId);
  const content = { type: "text", text: parsed?.text ?? result.stdout };
  sendUpdate(sessionId, { sessionUpdate: "agent_message_chunk", content });
  if (status === "canceled") return { stopReason: "cancelled" };
  if (status === "completed") return { stopReason: "end_turn" };
  const said = [result.error, result.stderr, content.text].join(" ").trim();
  throw new GatewayError({ message: `job ${status}, exit code ${exitCode}: ${said}` });
}

function asResult({ response, codexSessionId }) {
  return { status: "completed", stdout: response, providerSessionId: codexSessionId };
}

serve(
  {
    async initialize() {
      const clientInfo = { name: "capdrill", version: "1" };
      await call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
      tell({ method: "notifications/initialized" });
      return { protocolVersion: 1, agentCapabilities: {} };
    },
    "session/new": (params) => opened(randomUUID(), { ...placeOf(params), isNew: true }),
    "session/load": (params) => opened(params.sessionId, placeOf(params)),
    "session/fork": ({ sessionId, cwd }) => opened(randomUUID(), { cwd, parent: sessionId }),
    "session/prompt": takeTurn,
    "session/cancel": async ({ sessionId }) =>
      tool("llm_job_cancel", { jobId: await sessions.get(sessionId).job }),
    "session/set_mode"({ sessionId, modeId }) {
      sessions.get(sessionId).mode = modeId;
    },
    "session/set_config_option"({ sessionId, value }) {
      sessions.get(sessionId).effort = value;
    },
    "session/set_model"({ sessionId, modelId }) {
      sessions.get(sessionId).model = modelId === DEFAULT ? undefined : modelId;
    },
  },
  () => {
    gateway.stdin.end();
    return ended;
  },
);
