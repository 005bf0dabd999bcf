id: hermes
aliases: [Hermes Agent]
licence: MIT
terms: your model provider's

install:
  pypi: ["hermes-agent[acp]==0.19.0"]
files:
  .hermes/config.yaml:
    model:
      provider: custom
      default: gpt-4o
      base_url: ${model_url}/v1
      api_key: dummy
      # Without this, a side request describes each picture.
      supports_vision: true
unknown_model:
  files:
    .hermes/config.yaml:
      model: {default: unheard-of, supports_vision: null}
hooks:
  files:
    .hermes/config.yaml:
      # Without a terminal to ask on, it skips hooks that have no consent.
      hooks_auto_accept: true
      hooks:
        on_session_start: [{command: "${hook.session_start}"}]
        pre_llm_call: [{command: "${hook.prompt}"}]
        pre_tool_call: [{command: "${home}/before-tool"}]
        post_tool_call: [{command: "${hook.after_tool}"}]
        post_llm_call: [{command: "${hook.stop}"}]
    before-tool: |
      #!/bin/sh
      ${hook.before_tool} || echo '{"decision": "block", "reason": "Refused."}'

acp:
  command: [hermes, acp]
  native:
    command: hermes chat ${session} --query ${prompt}
    resume: --resume ${id}
