// ACP's methods as calls of `acpx/runtime`, with acpx's defaults.
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { pathToFileURL } from "node:url";
import {
  GatewayError, askClient, askPermission, fromGateway, sendUpdate, serve, systemTextOf,
} from "./acp-stdio.mjs";

const [install, agent, command] = process.argv.slice(2);
const { createAcpRuntime, createAgentRegistry, createRuntimeStore } = await import(
  pathToFileURL(`${install}/node_modules/acpx/dist/runtime.js`)
);

const handles = new Map();
const mcpServers = new Map();
// The turns that have not ended, the oldest first.
const turns = new Set();
let runtime;

function initialize({ clientCapabilities }) {
  runtime = createAcpRuntime({
    cwd: process.cwd(),
    sessionStore: createRuntimeStore({ stateDir: `${homedir()}/.acpx` }),
    agentRegistry: createAgentRegistry({ overrides: { [agent]: [command] } }),
    mcpServers: ({ sessionKey }) => mcpServers.get(sessionKey),
    elicitationModes: Object.keys(clientCapabilities.elicitation ?? {}),
    // The runtime has no default, so this is the command line's.
    permissionMode: "approve-reads",
  });
  return { protocolVersion: 1, agentCapabilities: {} };
}

async function opened(sessionId, call) {
  const handle = await fromGateway(call);
  if (!handle) throw new GatewayError({ message: `acpx finds no session ${sessionId}` });
  handles.set(sessionId, handle);
  const { details } = await fromGateway(runtime.getStatus({ handle }));
  return { sessionId, configOptions: details.configOptions };
}

async function decide(sessionId, { raw }) {
  const { optionId } = await askPermission({ ...raw, sessionId });
  return { outcome: raw.options.find((option) => option.optionId === optionId)?.kind ?? "cancel" };
}

function asUpdate({ type, tag, ...event }) {
  if (type !== "text_delta") return { sessionUpdate: tag ?? type, ...event };
  const sessionUpdate = event.stream === "thought" ? "agent_thought_chunk" : "agent_message_chunk";
  return { sessionUpdate, content: { type: "text", text: event.text } };
}

async function takeTurn({ sessionId, prompt }, mode) {
  const handle = handles.get(sessionId);
  const blocks = Object.groupBy(prompt, (block) => block.type);
  const turn = runtime.startTurn({
    handle,
    mode,
    requestId: randomUUID(),
    text: blocks.text.map((block) => block.text).join("\n"),
    attachments: blocks.image?.map(({ mimeType, data }) => ({ mediaType: mimeType, data })),
    onPermissionRequest: (request) => decide(sessionId, request),
    onElicitation: (request) => askClient("elicitation/create", { ...request, sessionId }),
  });
  const open = { sessionId, turn };
  const ended = () => turns.delete(open);
  turns.add(open);
  turn.result.then(ended, ended);
  for await (const event of turn.events) sendUpdate(sessionId, asUpdate(event));
  const { status, stopReason, error, _meta } = await fromGateway(turn.result);
  if (status === "failed") throw new GatewayError(error);
  const { usage } = await fromGateway(runtime.getStatus({ handle }));
  return {
    stopReason: status === "cancelled" ? "cancelled" : stopReason,
    usage: Object.values(usage?.perRequest ?? {}).at(-1),
    _meta,
  };
}

serve(
  {
    initialize,
    "session/new"(params) {
      const sessionKey = randomUUID();
      mcpServers.set(sessionKey, params.mcpServers);
      const append = systemTextOf(params);
      const sessionOptions = append && { systemPrompt: { append } };
      const session = { sessionKey, agent, mode: "persistent", cwd: params.cwd, sessionOptions };
      return opened(sessionKey, runtime.ensureSession(session));
    },
    "session/load"(params) {
      const sessionKey = params.sessionId;
      mcpServers.set(sessionKey, params.mcpServers);
      return opened(sessionKey, runtime.findSession({ sessionKey, agent }));
    },
    "session/prompt": (params) => takeTurn(params, "prompt"),
    "_session/steering": (params) => takeTurn(params, "steer"),
    // Unlike `runtime.cancel`, a turn's own also holds before its prompt has gone out.
    "session/cancel": ({ sessionId }) =>
      fromGateway([...turns].find((open) => open.sessionId === sessionId)?.turn.cancel()),
    "session/set_config_option": ({ sessionId, configId, value }) =>
      fromGateway(runtime.setConfigOption({ handle: handles.get(sessionId), key: configId, value })),
  },
  () => runtime?.shutdown(),
);
