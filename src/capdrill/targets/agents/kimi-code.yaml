id: kimi-code
aliases: [Kimi, Kimi Code CLI]
licence: MIT
terms: your model provider's

install:
  npm: ["@moonshot-ai/kimi-code@2.1.0"]
vars: {model: mock}
files:
  .kimi-code/config.toml: |
    default_model = "${model}"

    [providers.mock]
    type = "openai"
    base_url = "${model_url}/v1"
    api_key = "dummy"

    [models]
    mock = {provider = "mock", model = "gpt-4o", max_context_size = 200000, capabilities = ["image_in", "tool_use"]}
    other-model = {provider = "mock", model = "gpt-4.1", max_context_size = 200000, capabilities = ["image_in", "tool_use"]}
    unheard-of = {provider = "mock", model = "unheard-of", max_context_size = 200000}
unknown_model:
  vars: {model: unheard-of}
hooks:
  files:
    hooks.toml: |
      hooks = [
        {event = "SessionStart", command = "${hook.session_start}"},
        {event = "UserPromptSubmit", command = "${hook.prompt}"},
        {event = "PreToolUse", command = "${hook.before_tool}"},
        {event = "PostToolUse", command = "${hook.after_tool}"},
        {event = "Stop", command = "${hook.stop}"},
      ]
  setup:
    - cd && cat .kimi-code/config.toml >> hooks.toml && mv hooks.toml .kimi-code/config.toml

acp:
  command: [kimi, acp]
  native:
    command: kimi ${session} --prompt ${prompt}
    resume: --session ${id}
