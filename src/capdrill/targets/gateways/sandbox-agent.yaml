# Rivet's sandbox-agent, by the HTTP route that carries ACP.
id: sandbox-agent
licence: Apache-2.0

behind: acp
acp:
  install:
    npm: ["@sandbox-agent/cli@0.4.2"]
  command: [node, sandbox-agent.mjs, "${install}"]
env:
  GATEWAY_AGENT: ${agent.id}
  # It finds the agent on PATH, and must not download another.
  SANDBOX_AGENT_REQUIRE_PREINSTALL: "1"
  SANDBOX_AGENT_LOG_STDOUT: "1"
agents:
  claude-code:
    env: {GATEWAY_AGENT: claude}
    files:
      # It checks that the vendor's CLI is installed, though the adapter runs its own.
      .local/share/sandbox-agent/bin/claude: ""
