// ACP's methods as calls of sandbox-agent's SDK, with the SDK's defaults.
import { appendFileSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { pathToFileURL } from "node:url";
import { askPermission, fromGateway, sendUpdate, serve } from "./acp-stdio.mjs";
import { startServer } from "./sandbox-agent-server.mjs";

const install = process.argv[2];
const { InMemorySessionPersistDriver, SandboxAgent } = await import(
  pathToFileURL(`${install}/node_modules/sandbox-agent/dist/index.js`)
);

/** The SDK leaves storage to its client. This is its own driver, with each write kept on disk. */
async function durableDriver(path) {
  const driver = new InMemorySessionPersistDriver();
  const lines = readFileSync(path, { encoding: "utf8", flag: "a+" }).split("\n").slice(0, -1);
  for (const line of lines) {
    const [method, ...values] = JSON.parse(line);
    await driver[method](...values);
  }
  for (const method of ["updateSession", "insertEvent"]) {
    const write = driver[method].bind(driver);
    driver[method] = (...values) => {
      appendFileSync(path, `${JSON.stringify([method, ...values])}\n`);
      return write(...values);
    };
  }
  return driver;
}

const server = await startServer(install);
const persist = await durableDriver(`${homedir()}/sandbox-agent-sessions.jsonl`);
const sdk = await SandboxAgent.connect({ baseUrl: server.baseUrl, persist });
const followed = new Set();

function follow(session) {
  session.onEvent(({ payload }) => {
    if (payload.method === "session/update") sendUpdate(session.id, payload.params.update);
  });
  session.onPermissionRequest(async ({ id, rawRequest }) => {
    const outcome = await askPermission({ ...rawRequest, sessionId: session.id });
    // The SDK refuses an answer to a question that it has withdrawn.
    await session.rawRespondPermission(id, { outcome }).catch(console.error);
  });
  followed.add(session.id);
}

async function opened(call) {
  const session = await fromGateway(call);
  if (!followed.has(session.id)) follow(session);
  return {
    sessionId: session.id,
    modes: await fromGateway(session.getModes()),
    configOptions: await fromGateway(session.getConfigOptions()),
  };
}

async function responseTo(call) {
  const { response } = await fromGateway(call);
  // Events reach their listeners by way of the driver, a moment after the call returns.
  await new Promise(setImmediate);
  return response;
}

serve(
  {
    "session/new": (sessionInit) =>
      opened(sdk.createSession({ agent: process.env.GATEWAY_AGENT, sessionInit })),
    "session/load": ({ sessionId }) => opened(sdk.resumeSession(sessionId)),
    "session/prompt": ({ sessionId, prompt }) =>
      responseTo(sdk.rawSendSessionMethod(sessionId, "session/prompt", { prompt })),
    "_session/steering": ({ sessionId, prompt }) =>
      responseTo(sdk.rawSendSessionMethod(sessionId, "_session/steering", { prompt })),
    // The SDK refuses session/cancel, and names this call in its place.
    "session/cancel": ({ sessionId }) => fromGateway(sdk.destroySession(sessionId)),
    "session/set_mode": ({ sessionId, modeId }) =>
      responseTo(sdk.setSessionMode(sessionId, modeId)),
    "session/set_config_option": ({ sessionId, configId, value }) =>
      responseTo(sdk.setSessionConfigOption(sessionId, configId, value)),
    async "session/list"({ cursor }) {
      const { items, nextCursor } = await fromGateway(sdk.listSessions({ cursor }));
      return { sessions: items.map(({ id }) => ({ sessionId: id })), nextCursor };
    },
  },
  async () => {
    await sdk.dispose();
    await server.stop();
  },
);
