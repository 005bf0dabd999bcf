id: openhands
aliases: [OpenHands CLI]
licence: MIT
terms: your model provider's

install:
  pypi: [openhands==1.16.0]
  python: "3.12"
vars: {model: openai/gpt-4o}
env:
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
files:
  .openhands/agent_settings.json:
    kind: Agent
    llm: &llm
      model: ${model}
      base_url: ${model_url}/v1
      api_key: dummy
      usage_id: agent
    # Its first-run set-up writes a condenser too.
    condenser:
      kind: LLMSummarizingCondenser
      llm: {<<: *llm, usage_id: condenser}
unknown_model:
  vars: {model: openai/unheard-of}
hooks:
  files:
    .openhands/hooks.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        UserPromptSubmit: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        PreToolUse: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        PostToolUse: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        Stop: [{hooks: [{type: command, command: "${hook.stop}"}]}]

acp:
  command: [openhands, acp]
  native:
    command: openhands --headless ${session} --task ${prompt}
    resume: --resume ${id}
