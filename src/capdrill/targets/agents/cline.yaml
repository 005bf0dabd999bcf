id: cline
aliases: [Cline CLI]
licence: Apache-2.0
terms: your model provider's

install:
  npm: [cline@3.0.76]
vars: {model: gpt-4o}
env:
  CLINE_PROVIDER: openai-compatible
  CLINE_MODEL: ${model}
  CLINE_API_KEY: dummy
# This is the only way to give it a base URL.
setup:
  - [cline, auth, -p, openai-compatible, -k, dummy, -m, "${model}", -b, "${model_url}/v1"]
unknown_model:
  vars: {model: unheard-of}
hooks:
  files:
    .cline/hooks/TaskStart: "#!/bin/sh\n${hook.session_start}\n"
    .cline/hooks/UserPromptSubmit: "#!/bin/sh\n${hook.prompt}\n"
    .cline/hooks/PreToolUse: |
      #!/bin/sh
      ${hook.before_tool} || echo '{"cancel": true}'
    .cline/hooks/PostToolUse: "#!/bin/sh\n${hook.after_tool}\n"
    .cline/hooks/TaskComplete: "#!/bin/sh\n${hook.stop}\n"

acp:
  command: [cline, --acp]
