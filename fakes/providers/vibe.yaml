name: vibe
target: vibe
basis: real
version: 3.0.2
version_line: vibe $version
usage_status: 2
defects:
  - latest-global
  - no-steering
  - resume-ignores-mode-flag
  - resumes-in-session-cwd
  - second-client-refused
  - second-prompt-refused

model: mock
model_variable: VIBE_ACTIVE_MODEL
models: {mock: true, other-model: false}
modes:
  default: &asks {reads: run, writes: ask, except: {'^(sed|rg) ': ask}}
  accept-edits: *asks
  ask: *asks
  plan: *asks
  auto-approve: {reads: run, writes: run}

commands:
  vibe:
    arguments: [prompt]
    flags:
      -p, --prompt [text]: headless prompt
      --output <text|json|streaming>: format
      --resume [id]: resume
      -c, --continue: latest
      --agent <name>: mode
      --workdir <directory>: cwd
      -v: version
      --add-dir <directory>:
      --disabled-tools <tool>:
      --enabled-tools <tool>:
      --max-price <dollars>:
      --max-tokens <number>:
      --max-turns <number>:
      --trust:
    refuses:
      - with: [--resume, --continue]
        says: --resume cannot be used with --continue
  vibe-acp: {serves_acp: true}

formats:
  text:
    end: [$text]
  json:
    end: [[{role: assistant, content: $text}]]
  streaming:
    end: [{role: assistant, content: $text}]

# HOME/FOLDER/session_DATE_TIME_<start of the id>/NAME
session_file:
  home: .vibe
  home_variable: VIBE_HOME
  folder: logs/session
  name: meta.json
  content:
    session_id: $id
    environment: {working_directory: $cwd}
    stats: {session_prompt_tokens: 10, session_completion_tokens: 5, session_cost: 0}
