name: codex
target: codex
basis: real
version: 0.177.3
version_line: codex-cli $version
usage_status: 2
defects:
  - bound-to-home
  - foreign-id-fresh
  - ignores-revision
  - latest-fresh
  - resets-mode
  - resets-model
  - resumes-in-session-cwd
  - second-client-refused
  - unknown-model-gets-images

model: gpt-5.5
models: {gpt-5.5: true, other-model: true}
instructions: [AGENTS.md]
modes:
  read-only: {reads: run, writes: block}
  workspace-write: &writes {reads: run, writes: run, except: {'\brm -r?f': block}}
  danger-full-access: *writes
# What `-c KEY=VALUE` can set.
config: {sandbox_mode: mode, approval_policy: approval, model: model}

surfaces:
  app-server:
    defects:
      - bound-to-home
      - fork-resets-model
      - ignores-revision
      - resets-one-mode
      - resumes-in-session-cwd
      - second-client-refused
      - second-prompt-injected
      - tool-survives-cancel
      - unknown-model-gets-images
    # A sandbox, and an approval policy.
    modes:
      read-only on-request: {reads: run, writes: block, except: &forced {'\brm -r?f': ask}}
      read-only never: {reads: run, writes: block}
      read-only untrusted: &asks {reads: ask, writes: ask}
      workspace-write on-request: &on-request {reads: run, writes: run, except: *forced}
      workspace-write never: *writes
      workspace-write untrusted: *asks
      danger-full-access on-request: *on-request
      danger-full-access untrusted: *asks
      danger-full-access never: *writes

x-shared: &shared
  --json: format=json
  -m, --model <model>: model
  -c, --config <key=value>: config
  --dangerously-bypass-approvals-and-sandbox: mode=danger-full-access
  --disable <feature>:
  --enable <feature>:
  --ephemeral: ephemeral
  --ignore-rules:
  --ignore-user-config:
  --output-schema <file>:
  --skip-git-repo-check:
  --strict-config:

commands:
  codex:
    flags:
      -c, --config <key=value>: config
      -C, --cd <directory>: cwd
  codex app-server:
    serves: app-server
    flags:
      -c, --config <key=value>: config
      --disable <feature>:
      --enable <feature>:
      --listen <url>:
  codex fork:
    arguments: [resume, prompt]
    flags: {--last: latest}
  codex debug:
  codex debug models:
    prints: '{"models": [{"slug": "gpt-5.5"}]}'
  codex debug prompt-input:
    arguments: [prompt]
    flags:
      -c, --config <key=value>:
      --disable <feature>:
    prints: '[{"type": "message", "role": "developer", "content": []}]'
  codex exec:
    headless: true
    arguments: [prompt]
    stdin_word: "-"
    flags:
      <<: *shared
      -s, --sandbox <read-only|workspace-write|danger-full-access>: mode
      -C, --cd <directory>: cwd
      -i, --image <files...>: image
      -p, --profile <name>:
      --add-dir <directory>:
      --color <always|never|auto>:
  codex exec resume:
    headless: true
    arguments: [resume, prompt]
    stdin_word: "-"
    flags:
      <<: *shared
      --last: latest
      --all: anywhere
      -i, --image <file>: image
  codex exec fork:
    headless: true
    forks: true
    arguments: [resume, prompt]
    stdin_word: "-"
    flags: *shared

formats:
  text:
    end: [$text]
  json:
    start: [{type: thread.started, thread_id: $id}, {type: turn.started}]
    end:
      - {type: item.completed, item: {id: item_0, type: agent_message, text: $text}}
      - {type: turn.completed, usage: {input_tokens: 10, cached_input_tokens: 0, output_tokens: 5}}
    error: [{type: error, message: $text}, {type: turn.failed, error: {message: $text}}]
