# The OpenHands agent server, by its REST API and its WebSocket.
id: openhands-server
licence: MIT

behind: acp
acp:
  install:
    pypi: [openhands-agent-server==1.58.2]
    python: "3.12"
  command: ["${install}/bin/python", openhands_server.py, "${install}", "${agent.command}"]
env:
  OH_CONVERSATIONS_PATH: ${home}/conversations
  OH_ENABLE_VSCODE: "false"
  OH_ENABLE_BROWSER: "false"
  OH_PRELOAD_TOOLS: "false"
  OPENHANDS_SUPPRESS_BANNER: "1"
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
agents:
  claude-code:
    # The server would choose bypassPermissions, which the agent does not offer to root.
    env: {GATEWAY_MODE: default}
# It is slow to start, and retries a failed turn for most of a minute.
patience: 90
# It has no call for a mode or an effort, nor to answer the agent's question.
# A conversation has an id of the server's, and keeps its folder and its system text.
# A message is text and pictures.
lacks:
  [modes, initial_mode, effort, permissions, resume, resume.cwd, changed_on_resume, vendor_id,
   attach, images.with_uri]
