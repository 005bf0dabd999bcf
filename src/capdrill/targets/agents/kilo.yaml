id: kilo
aliases: [Kilo Code, Kilo CLI, Kilo Code CLI]
licence: MIT
terms: your model provider's

install:
  npm: ["@kilocode/cli@7.7.7"]
env:
  KILO_DISABLE_MODELS_FETCH: "1"
files:
  .config/kilo/kilo.json:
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
    .config/kilo/kilo.json: {model: mock/unheard-of}
hooks:
  # Before it loads a plugin, it waits for npm to fetch the plugin SDK.
  env: {npm_config_offline: "true"}
  files:
    .config/kilo/plugins/drill.js: |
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

acp:
  command: [kilo, acp]
  native:
    command: kilo run ${session} --format json -- ${prompt}
    resume: --session ${id}

serve:
  command: kilo serve --hostname 127.0.0.1 --port 0
