// sandbox-agent's HTTP route carries ACP itself: a POST for each message, and a stream back.
import { setTimeout as sleep } from "node:timers/promises";
import { GatewayError, fromGateway, listen, send } from "./acp-stdio.mjs";
import { startServer } from "./sandbox-agent-server.mjs";

const STREAM_LAG_MS = 2000;
// As long as its own client waits for a route to end.
const DELETE_MS = 2000;

const server = await startServer(process.argv[2]);
const route = `${server.baseUrl}/v1/acp/capdrill`;
const answered = new Set();
let stream;

/** An answer comes twice, on the stream and to its POST. The client gets one. */
function deliver(message) {
  if (!message.method) {
    if (answered.has(message.id)) return;
    answered.add(message.id);
  }
  send(message);
}

async function follow() {
  const response = await fetch(route, { headers: { accept: "text/event-stream" } });
  let unfinished = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data:")) deliver(JSON.parse(line.slice("data:".length)));
    }
  }
}

/** `fetch` gives a cause when the server drops the connection, as it does when it ends. */
function streamBroke(error) {
  if (!error.cause) throw error;
  console.error("The stream broke:", error.cause.message);
}

async function post(message) {
  const response = await fromGateway(
    fetch(`${route}?agent=${process.env.GATEWAY_AGENT}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(message),
    }),
  );
  const body = await fromGateway(response.text());
  if (!response.ok) throw new GatewayError({ message: `HTTP ${response.status}: ${body}` });
  // The route exists only after the first POST. Its stream begins with what was missed.
  stream ??= follow().catch(streamBroke);
  if (body) {
    // Only the stream's copy is sure to come after the updates of its turn.
    await sleep(STREAM_LAG_MS);
    deliver(JSON.parse(body));
  }
}

listen(post, async () => {
  await fetch(route, { method: "DELETE", signal: AbortSignal.timeout(DELETE_MS) }).catch(() => {});
  await server.stop();
});
