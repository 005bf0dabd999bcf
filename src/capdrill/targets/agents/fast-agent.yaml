id: fast-agent
aliases: [fast-agent-acp]
licence: Apache-2.0
terms: your model provider's

install:
  # fast-agent-acp wraps this, and at times overwrites its script with one that cannot start.
  pypi: [fast-agent-mcp==0.10.48]
  python: "3.13"
vars: {model: openai.gpt-4.1}
env:
  OPENAI_BASE_URL: ${model_url}/v1
  OPENAI_API_KEY: dummy
  GENERIC_BASE_URL: ${model_url}/v1
  GENERIC_API_KEY: dummy
unknown_model:
  vars: {model: generic.unheard-of}
# Hooks belong to an agent card. None stands for just a session's start, or just a prompt.
hooks:
  args: --card ${home}/card.yaml
  files:
    card.yaml:
      name: agent
      tool_hooks:
        before_tool_call: hooks.py:before_tool
        after_tool_call: hooks.py:after_tool
        after_turn_complete: hooks.py:stop
    hooks.py: |
      from subprocess import run
      async def before_tool(context): run("${hook.before_tool}", input=b"", check=True)
      async def after_tool(context): run("${hook.after_tool}", input=b"")
      async def stop(context): run("${hook.stop}", input=b"")

acp:
  # Without -x it has no tools.
  command: fast-agent-acp --model ${model} -x
  native:
    command: fast-agent go --model ${model} ${session} --message ${prompt}
    resume: --resume ${id}
