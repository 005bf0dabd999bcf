id: hermes
aliases: [Hermes Agent]
licence: MIT
terms: your model provider's

install:
  pypi: ["hermes-agent[acp]==0.19.0"]
files:
  .hermes/config.yaml:
    model:
      provider: custom
      default: gpt-4o
      base_url: ${model_url}/v1
      api_key: dummy
      # Without this, a side request describes each picture.
      supports_vision: true
unknown_model:
  files:
    .hermes/config.yaml:
      model: {default: unheard-of, supports_vision: null}

acp:
  command: [hermes, acp]
  native:
    command: hermes chat ${session} --query ${prompt}
    resume: --resume ${id}
