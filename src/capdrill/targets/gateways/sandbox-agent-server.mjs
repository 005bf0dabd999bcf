// Starts sandbox-agent's server on loopback, for both of its shims.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export async function startServer(install) {
  // The package's own launcher passes no signal on, so this is the program behind it.
  const folder = `${install}/node_modules/@sandbox-agent/cli-${process.platform}-${process.arch}`;
  const port = await freePort();
  const flags = ["--no-token", "--no-telemetry", "--host", "127.0.0.1", "--port", port];
  const server = spawn(`${folder}/bin/sandbox-agent`, ["server", ...flags], {
    stdio: ["ignore", process.stderr, process.stderr],
  });
  server.on("exit", (status) => process.exit(status ?? 1));
  process.on("SIGTERM", () => server.kill());

  const baseUrl = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${baseUrl}/v1/health`).catch(() => null))?.ok) await sleep(50);
  return {
    baseUrl,
    async stop() {
      server.kill();
      await once(server, "exit");
    },
  };
}
