# capdrill run codex --through examples/shim-python/gateway.yaml
id: python-example

behind: acp
acp:
  command: [python3, shim.py, "${agent.command}"]
# What the gateway gives no way to ask for. It is never counted as lost.
lacks:
  [load, resume, fork, list, images, attach, mcp, modes, models, effort, permissions, initial_mode,
   usage, usage.cached, events]
