id: pi
aliases: [Pi ACP, Pi Agent, Pi Coding Agent]
licence: MIT
terms: your model provider's

install:
  npm: [pi-acp@0.0.34, "@earendil-works/pi-coding-agent@1.10.0"]
  engine: {name: pi, package: "@earendil-works/pi-coding-agent"}
files:
  .pi/agent/models.json:
    providers:
      mock:
        baseUrl: ${model_url}/v1
        api: openai-completions
        apiKey: dummy
        models:
          - {id: mock, input: [text, image]}
          - {id: other-model, input: [text, image]}
          - {id: unheard-of}
  .pi/agent/settings.json: {defaultProvider: mock, defaultModel: mock}
unknown_model:
  files:
    .pi/agent/settings.json: {defaultModel: unheard-of}
hooks:
  files:
    .pi/agent/extensions/drill.ts: |
      import {spawnSync} from "node:child_process";
      export default function (pi) {
        pi.on("session_start", () => void spawnSync("${hook.session_start}"));
        pi.on("input", () => void spawnSync("${hook.prompt}"));
        pi.on("tool_call", () => {
          if (spawnSync("${hook.before_tool}").status === 2) return {block: true, reason: "Refused."};
        });
        pi.on("tool_result", () => void spawnSync("${hook.after_tool}"));
        pi.on("agent_end", () => void spawnSync("${hook.stop}"));
      }

acp:
  command: [pi-acp]
  native:
    command: pi -p ${session} ${prompt}
    resume: --session ${id}

rpc:
  install:
    npm: ["@earendil-works/pi-coding-agent@1.10.0"]
  command: pi --mode rpc
