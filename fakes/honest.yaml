# An agent that keeps every promise. Each fake:DEFECT is this one with a file from defects/.
name: honest
version: 2.0.0
version_line: fake-agent $version
usage_status: 2
titles: true
waits_out_429: true
keeps_empty_sessions: true
ends_jobs: true

model: mock
models: {mock: true, other-model: true}
effort: medium
shell_tool: shell
tools: true
instructions: [AGENTS.md, CLAUDE.md, GEMINI.md]
skills: .agents
modes:
  ask: {reads: run, writes: ask}
  read-only: {reads: run, writes: block}
  full: {reads: run, writes: run}

commands:
  fake-agent:
  fake-agent acp: {serves_acp: true}
  fake-agent list: {lists: true}
  fake-agent run:
    headless: true
    arguments: [prompt]
    flags:
      --resume <id>: resume
      --continue: latest
      --fork: fork
      --session-id <uuid>: new_id
      --image <path>: image
      --attach <path>: attach
      --mcp <json>: mcp
      --events: format=events
      --model <name>: model
      --effort <low|medium|high>: effort
      --system <text>: system
      --allow <tool>: allow
      --mode <ask|read-only|full>: mode

formats:
  json: &json
    start: [{type: start, session_id: $id}]
    end: [{type: result, text: $text}]
    error: [{type: error, message: $text}]
  events:
    <<: *json
    thought: [{type: thought, text: $text}]
    text: [{type: delta, text: $text}]
    call: [{type: call, command: $text}]
    change: [{type: file_change, path: $text}]
    result: [{type: output, text: $text}]
    usage: [{type: usage, input_tokens: $text}]

# The cells in which it does not have its row's best value. The tests work out the two grids.
shows:
  acp: &shows-on-acp
    <<: &shows-everywhere
      vendor_id: [session_id]
      resume.cwd: caller
      resume.state_in: [home]
      restore.authority: shared
      images.unknown_model: noted
      # Chat Completions has no signed reasoning.
      restore.reasoning: n/a
      shell_tool.name: shell
    initial_mode: ask
    grant.always: session
    second_prompt: queued
    steering: [extension]
  acp2:
    <<: *shows-on-acp
    resume: [native, resume]
  cli:
    <<: *shows-everywhere
    resume: [native]
    resume.empty: n/a
    # A large prompt does not fit on its command line.
    prompt.intact: [unicode]

target:
  id: honest
  hooks:
    files:
      .fake/hooks.json:
        session_start: ${hook.session_start}
        prompt: ${hook.prompt}
        before_tool: ${hook.before_tool}
        after_tool: ${hook.after_tool}
        stop: ${hook.stop}
  cli: &cli
    command: fake-agent run ${session} ${options} -- ${prompt}
    session_id: {pattern: '"session_id":"([^"]+)"'}
    resume: --resume ${id}
    latest: --continue
    fork: --resume ${id} --fork
    session_id_flag: --session-id ${id}
    image: --image ${image}
    other_model: --model other-model
    effort: --effort ${effort}
    system_prompt: --system ${system_prompt}
    allow: --allow shell
    attach: --attach ${attachment.path}
    stream: --events
    list: fake-agent list
    mcp:
      stdio: [--mcp, '{"command": "${mcp.command}", "args": ${mcp.args}}']
      http: [--mcp, '{"url": "${mcp.url}"}']
    modes:
      read-only: --mode read-only
      full: --mode full
  acp: &acp
    command: fake-agent acp
    native: *cli
  acp2: *acp
