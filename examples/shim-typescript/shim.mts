// A shim: it speaks ACP on stdio, and turns each method into a call of the gateway.
import { createInterface } from "node:readline";
import { MyGateway, MyGatewayError } from "./my-gateway.mts";

const METHOD_NOT_FOUND = -32601; // what needs this method is "not offered"
const GATEWAY_FAILED = -32603; // this counts against the gateway
const SHIM_FAULT = -32099; // the drill is unknown

type Params = { cwd: string; sessionId: string; prompt: { text: string }[] };

const gateway = await MyGateway.start(process.argv[2]);

function send(message: object) {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

const methods: Record<string, (params: Params) => unknown> = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {} }),
  "session/new": async ({ cwd }) => ({ sessionId: await gateway.open(cwd) }),
  async "session/prompt"({ sessionId, prompt }) {
    const onText = (text: string) => {
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      send({ method: "session/update", params: { sessionId, update } });
    };
    const text = prompt.map((block) => block.text).join("\n");
    return { stopReason: await gateway.ask(sessionId, text, onText) };
  },
  "session/cancel": ({ sessionId }) => gateway.interrupt(sessionId),
};

async function answer(method: string, params: Params) {
  if (!methods[method]) return { error: { code: METHOD_NOT_FOUND, message: "it has no such call" } };
  try {
    return { result: await methods[method](params) };
  } catch (error) {
    const code = error instanceof MyGatewayError ? GATEWAY_FAILED : SHIM_FAULT;
    return { error: { code, message: String(error) } };
  }
}

// A cancel comes while a prompt is waiting, so no message waits for the one before it.
createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    const reply = await answer(method, params);
    if (id !== undefined) send({ id, ...reply });
  })
  .on("close", () => gateway.close());
