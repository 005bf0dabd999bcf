# capdrill run codex --through examples/shim-typescript/gateway.yaml
id: typescript-example

behind: acp
acp:
  # Node 22.18 and later run TypeScript as it is.
  command: [node, shim.mts, "${agent.command}"]
# What the gateway gives no way to ask for. It is never counted as lost.
lacks:
  [load, resume, fork, list, images, attach, mcp, modes, models, effort, permissions, initial_mode,
   usage, usage.cached, events]
