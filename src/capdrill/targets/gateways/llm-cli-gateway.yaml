# llm-cli-gateway, by its MCP tools. LLM_CLI_GATEWAY names the folder of your own build.
id: llm-cli-gateway
licence: MIT

behind: cli
acp:
  command:
    [node, llm-cli-gateway.mjs, "${env.LLM_CLI_GATEWAY}/dist/index.js", "${agent.command}"]
  allow: {allow: true}
setup:
  # It looks here first, and then in the system's folders before PATH. It starts each CLI that it
  # finds, so the others must not be this machine's own.
  - |
    mkdir -p ~/.local/bin && cd ~/.local/bin
    for name in claude codex agy grok vibe vibe-acp devin cursor-agent; do ln -sf /bin/false $name; done
    ln -sf ${agent.command} .
# A CLI cannot ask, and its MCP servers come from the gateway's own registry. A session's record is
# no conversation, so none is listed. A job gives its output once it has ended, and not as events.
# Until its first turn, a session is only the shim's.
lacks:
  [resume, resume.empty, vendor_id, permissions, mcp, list, attach, events, usage, usage.cached]
