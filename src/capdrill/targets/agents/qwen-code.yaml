id: qwen-code
aliases: [Qwen, Qwen Code CLI]
licence: Apache-2.0
terms: your model provider's

install:
  npm: ["@qwen-code/qwen-code@0.24.4"]
env:
  OPENAI_BASE_URL: ${model_url}/v1
  OPENAI_API_KEY: dummy
  OPENAI_MODEL: gpt-4o
unknown_model:
  env: {OPENAI_MODEL: unheard-of}
hooks:
  files:
    .qwen/settings.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        UserPromptSubmit: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        PreToolUse: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        PostToolUse: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        Stop: [{hooks: [{type: command, command: "${hook.stop}"}]}]

acp:
  command: [qwen, --acp, --auth-type, openai]
  native:
    command: qwen --auth-type openai ${session} --prompt ${prompt}
    resume: --resume ${id}
