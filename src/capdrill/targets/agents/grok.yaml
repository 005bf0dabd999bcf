id: grok
aliases: [Grok CLI, Grok Build, xAI Grok]
licence: Apache-2.0
terms: xAI Terms of Service

install:
  npm: ["@xai-official/grok@1.0.41"]
files:
  .grok/config.toml: |
    [models]
    default = "mock"

    [model.mock]
    model = "mock"
    base_url = "${model_url}/v1"
    api_key = "dummy"
    context_window = 200000

    [model.other-model]
    model = "other-model"
    base_url = "${model_url}/v1"
    api_key = "dummy"
    context_window = 200000
# It knows none of the models above.
unknown_model: {}
hooks:
  files:
    .grok/hooks/drill.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        UserPromptSubmit: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        PreToolUse: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        PostToolUse: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        Stop: [{hooks: [{type: command, command: "${hook.stop}"}]}]

cli: &cli
  command: grok ${session} ${options} --output-format json -p=${prompt}
  session_id: {pattern: '"sessionId":\s*"([^"]+)"'}
  resume: --resume ${id}
  latest: --continue
  fork: --resume ${id} --fork-session
  session_id_flag: --session-id ${id}
  other_model: --model other-model
  allow: --always-approve
  list: grok sessions list
  modes:
    always-approve: --always-approve

acp:
  command: [grok, agent, stdio]
  native: *cli
