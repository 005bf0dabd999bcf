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

acp:
  command: [kilo, acp]
  native:
    command: kilo run ${session} --format json -- ${prompt}
    resume: --session ${id}

serve:
  command: kilo serve --hostname 127.0.0.1 --port 0
