id: gemini-cli
aliases: [Gemini, Google Gemini, Google Gemini CLI]
licence: Apache-2.0
terms: Gemini API Terms

install:
  npm: ["@google/gemini-cli@0.72.0"]
# Without a model, each prompt first goes to a router.
vars: {model: gemini-2.5-flash}
env:
  GOOGLE_GEMINI_BASE_URL: ${model_url}
  GEMINI_API_KEY: dummy
  GEMINI_MODEL: ${model}
files:
  .gemini/settings.json:
    security: {auth: {selectedType: gemini-api-key}}
    privacy: {usageStatisticsEnabled: false}
unknown_model:
  vars: {model: unheard-of}
hooks:
  files:
    .gemini/settings.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        BeforeAgent: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        BeforeTool: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        AfterTool: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        AfterAgent: [{hooks: [{type: command, command: "${hook.stop}"}]}]
    # In a folder that is not trusted, it skips even the user's own hooks.
    .gemini/trustedFolders.json: {"${workspace}": TRUST_FOLDER}

cli: &cli
  # Headless, it refuses to start in a folder that is not trusted.
  command: gemini --skip-trust --output-format stream-json ${session} ${options} --prompt ${prompt}
  session_id: {pattern: '"session_id":"([^"]+)"'}
  resume: --resume ${id}
  latest: --resume latest
  session_id_flag: --session-id ${id}
  other_model: --model gemini-2.5-pro
  allow: --approval-mode yolo
  list: gemini --skip-trust --list-sessions
  modes:
    auto_edit: --approval-mode auto_edit
    yolo: --approval-mode yolo

acp:
  command: [gemini, --acp]
  native: *cli

profiles:
  trusted:
    about: the workspace is a trusted folder
    files:
      .gemini/trustedFolders.json: {"${workspace}": TRUST_FOLDER}
