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

acp:
  command: [cline, --acp]
