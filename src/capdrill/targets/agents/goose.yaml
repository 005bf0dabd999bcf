id: goose
aliases: [Goose CLI, Block Goose]
licence: Apache-2.0
terms: your model provider's

install:
  npm: ["@aaif/goose-binary-linux-x64@1.52.0"]
env:
  GOOSE_PROVIDER: openai
  GOOSE_MODEL: gpt-4o
  GOOSE_DISABLE_KEYRING: "1"
  OPENAI_HOST: ${model_url}
  OPENAI_API_KEY: dummy
unknown_model:
  env: {GOOSE_MODEL: unheard-of}
hooks:
  files:
    .agents/plugins/drill/hooks/hooks.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        UserPromptSubmit: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        PreToolUse: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        PostToolUse: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        Stop: [{hooks: [{type: command, command: "${hook.stop}"}]}]

acp:
  command: [goose-binary-linux-x64, acp]
  native:
    command: goose-binary-linux-x64 run ${session} --text ${prompt}
    resume: --resume --session-id ${id}
  steer:
    method: _goose/unstable/session/steer
    params:
      sessionId: ${id}
      expectedRunId: ${run}
      prompt: [{type: text, text: "${prompt}"}]

profiles:
  ask-first:
    about: every command needs permission
    env: {GOOSE_MODE: approve}
