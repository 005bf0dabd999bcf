# An agent that keeps every promise. Each fake:DEFECT is this one with a switch from defects.yaml.
name: honest
version: 2.0.0
version_line: fake-agent $version
usage_status: 2
titles: true

model: mock
models: {mock: true, other-model: true}
shell_tool: shell
tools: true
modes:
  ask: {reads: run, writes: ask}
  read-only: {reads: run, writes: block}
  full: {reads: run, writes: run}

commands:
  fake-agent:
  fake-agent acp: {serves_acp: true}
  fake-agent run:
    headless: true
    arguments: [prompt]
    flags:
      --resume <id>: resume
      --continue: latest
      --fork: fork
      --session-id <uuid>: new_id
      --image <path>: image
      --model <name>: model
      --allow <tool>: allow
      --mode <ask|read-only|full>: mode

formats:
  json:
    start: [{type: start, session_id: $id}]
    end: [{type: result, text: $text}]
    error: [{type: error, message: $text}]

target:
  id: honest
  cli: &cli
    command: fake-agent run ${session} ${options} -- ${prompt}
    session_id: {pattern: '"session_id":"([^"]+)"'}
    resume: --resume ${id}
    latest: --continue
    fork: --resume ${id} --fork
    session_id_flag: --session-id ${id}
    image: --image ${image}
    other_model: --model other-model
    allow: --allow shell
    modes:
      read-only: --mode read-only
      full: --mode full
  acp: &acp
    command: fake-agent acp
    native: *cli
  acp2: *acp
