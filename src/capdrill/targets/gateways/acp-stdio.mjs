// ACP on stdio, for the shims beside this file. An error is the shim's own fault unless it is
// marked as the gateway's, so a bug in a shim makes a drill unknown, and never a loss.
import { createInterface } from "node:readline";

const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;
const SHIM_FAULT = -32099;

export class GatewayError extends Error {
  constructor({ message, code, data }) {
    super(message);
    this.code = Number.isInteger(code) ? code : INTERNAL_ERROR;
    this.data = data;
  }
}

/** Waits for a call to the gateway, whose failure is then the gateway's. */
export async function fromGateway(call) {
  try {
    return await call;
  } catch (error) {
    throw new GatewayError(error);
  }
}

export function send(message) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

export function sendError(id, error) {
  if (error instanceof GatewayError) {
    send({ id, error: { code: error.code, message: error.message, data: error.data } });
  } else {
    send({ id: id ?? null, error: { code: SHIM_FAULT, message: error.stack } });
  }
}

export function sendUpdate(sessionId, update) {
  send({ method: "session/update", params: { sessionId, update } });
}

const questions = new Map();

/** Puts the agent's request to the client, and gives the client's result. */
export function askClient(method, params) {
  const id = `question-${questions.size}`;
  send({ id, method, params });
  return new Promise((resolve) => questions.set(id, resolve));
}

export async function askPermission(params) {
  return (await askClient("session/request_permission", params)).outcome;
}

/** The text that the client appends to the system prompt, if it does. */
export function systemTextOf({ systemPrompt }) {
  return systemPrompt?.content[0].text;
}

/** Hands each of the client's messages to `receive`. When stdin closes, it calls `end` and exits. */
export function listen(receive, end) {
  process.on("uncaughtException", (error) => {
    sendError(null, error);
    process.exit(1);
  });
  createInterface({ input: process.stdin })
    .on("line", async (line) => {
      const message = JSON.parse(line);
      try {
        await receive(message);
      } catch (error) {
        sendError(message.method && message.id, error);
      }
    })
    .on("close", async () => {
      await end();
      process.exit(0);
    });
}

/** Answers each ACP method with the function of that name in `methods`. */
export function serve(methods, end) {
  const all = { initialize: () => ({ protocolVersion: 1, agentCapabilities: {} }), ...methods };
  listen(async ({ id, method, params, result }) => {
    if (!method) return questions.get(id)(result);
    const answer = all[method]
      ? { result: (await all[method](params)) ?? {} }
      : { error: { code: METHOD_NOT_FOUND, message: `the gateway has no call for ${method}` } };
    if (id !== undefined) send({ id, ...answer });
  }, end);
}
