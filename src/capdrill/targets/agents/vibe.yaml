id: vibe
aliases: [Mistral, Mistral Vibe, Vibe CLI, Mistral Vibe CLI]
licence: Apache-2.0
terms: Mistral AI Terms of Service

install:
  pypi: [mistral-vibe==3.0.2]
  python: "3.12"
vars: {model: mock, logging: "true"}
env:
  MOCK_API_KEY: dummy
files:
  .vibe/config.toml: |
    active_model = "${model}"
    enable_telemetry = false
    enable_update_checks = false

    [session_logging]
    enabled = ${logging}

    [[providers]]
    name = "mock"
    api_base = "${model_url}/v1"
    api_key_env_var = "MOCK_API_KEY"

    [[models]]
    name = "mock"
    alias = "mock"
    provider = "mock"
    supports_images = true

    [[models]]
    name = "other-model"
    alias = "other-model"
    provider = "mock"

    [[models]]
    name = "unheard-of"
    alias = "unheard-of"
    provider = "mock"
unknown_model:
  vars: {model: unheard-of}
# It has no hook for a session's start, or for a prompt.
hooks:
  files:
    .vibe/hooks.toml: |
      hooks = [
        {name = "before", type = "pre_tool", command = "${home}/before-tool"},
        {name = "after", type = "post_tool", command = "${hook.after_tool}"},
        {name = "stop", type = "post_agent", command = "${hook.stop}"},
      ]
    before-tool: |
      #!/bin/sh
      ${hook.before_tool} || echo '{"decision": "deny", "reason": "Refused."}'

cli: &cli
  command: vibe ${session} ${options} -p=${prompt}
  session_id:
    files: .vibe/logs/session/**/meta.json
    pattern: '"session_id":\s*"([^"]+)"'
  resume: --resume ${id}
  latest: --continue
  allow: --agent auto-approve
  stream: --output streaming
  modes:
    ask: --agent ask
    accept-edits: --agent accept-edits
    auto-approve: --agent auto-approve

acp:
  command: [vibe-acp]
  native: *cli

profiles:
  no-logging:
    about: session logging is switched off
    vars: {logging: "false"}
