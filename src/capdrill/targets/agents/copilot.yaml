id: copilot
aliases: [GitHub Copilot, Copilot CLI, GitHub Copilot CLI]
licence: proprietary
terms: GitHub Copilot CLI License

install:
  npm: ["@github/copilot@1.0.102"]
env:
  COPILOT_OFFLINE: "true"
  COPILOT_PROVIDER_BASE_URL: ${model_url}/v1
  COPILOT_PROVIDER_API_KEY: dummy
  COPILOT_MODEL: gpt-4o
unknown_model:
  env: {COPILOT_MODEL: unheard-of}
hooks:
  files:
    .copilot/hooks/drill.json:
      version: 1
      hooks:
        sessionStart: [{type: command, bash: "${hook.session_start}"}]
        userPromptSubmitted: [{type: command, bash: "${hook.prompt}"}]
        preToolUse:
          - type: command
            bash: >-
              ${hook.before_tool} ||
              echo '{"permissionDecision": "deny", "permissionDecisionReason": "Refused."}'
        postToolUse: [{type: command, bash: "${hook.after_tool}"}]
        agentStop: [{type: command, bash: "${hook.stop}"}]

acp:
  command: [copilot, --acp]
  native:
    command: copilot ${session} --prompt ${prompt}
    resume: --resume=${id}
