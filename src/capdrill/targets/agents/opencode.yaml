id: opencode
aliases: [OpenCode CLI]
licence: MIT
terms: your model provider's

install:
  npm: [opencode-ai@1.19.5]
env:
  OPENCODE_DISABLE_MODELS_FETCH: "1"
files:
  .config/opencode/opencode.json:
    model: mock/mock
    provider:
      mock:
        npm: "@ai-sdk/openai-compatible"
        options: {baseURL: "${model_url}/v1", apiKey: dummy}
        models:
          mock: &vision
            modalities: {input: [text, image], output: [text]}
            limit: {context: 200000, output: 8000}
          other-model: *vision
          unheard-of: {}
unknown_model:
  files:
    .config/opencode/opencode.json: {model: mock/unheard-of}
hooks:
  # Before it loads a plugin, it waits for npm to fetch the plugin SDK.
  env: {npm_config_offline: "true"}
  files:
    .config/opencode/plugins/drill.js: |
      import {spawnSync} from "node:child_process";
      export const Drill = async () => ({
        event: async ({event}) => {
          if (event.type === "session.created") spawnSync("${hook.session_start}");
          if (event.type === "session.idle") spawnSync("${hook.stop}");
        },
        "chat.message": async () => void spawnSync("${hook.prompt}"),
        "tool.execute.before": async () => {
          if (spawnSync("${hook.before_tool}").status === 2) throw new Error("Refused.");
        },
        "tool.execute.after": async () => void spawnSync("${hook.after_tool}"),
      });

cli: &cli
  command: opencode run ${session} ${options} --format json -- ${prompt}
  session_id: {pattern: '"sessionID":"([^"]+)"'}
  resume: --session ${id}
  latest: --continue
  fork: --session ${id} --fork
  image: --file ${image}
  other_model: --model mock/other-model
  attach: --file ${attachment.path}
  stream: --thinking
  list: opencode session list --format json
  modes:
    plan: --agent plan

acp:
  command: [opencode, acp]
  native: *cli

serve:
  command: opencode serve --hostname 127.0.0.1 --port 0

profiles:
  ask-first:
    about: every command needs permission
    files:
      .config/opencode/opencode.json: {permission: {bash: ask}}
