name: grok
target: grok
basis: real
version: 1.0.41
version_line: grok $version (d846eb93d9) [stable]
usage_status: 2
defects:
  - id-flag-refuses
  - ignores-revision
  - images-unadvertised
  - no-steering
  - resets-mode
  - resumes-in-session-cwd
  - tool-survives-cancel

model: mock
models: {mock: true, other-model: true}
modes:
  default: &asks
    reads: run
    writes: ask
    except: {'^(find|sed) ': ask, '^((ls|cat)[ \w.]*(&& |\|\|? |; |\n))?(touch|mkdir) ': run}
  auto: *asks
  plan: *asks
  acceptEdits: *asks
  dontAsk: {reads: run, writes: block}
  bypassPermissions: {reads: run, writes: run}

commands:
  grok:
    flags:
      -p, --single <prompt>: headless prompt
      --output-format <plain|json|streaming-json>: format
      -r, --resume [id]: resume
      -c, --continue: latest
      --fork-session: fork
      -s, --session-id <uuid>: new_id
      -m, --model <model>: model
      --cwd <directory>: cwd
      --always-approve: mode=bypassPermissions
      --permission-mode <default|auto|plan|acceptEdits|dontAsk|bypassPermissions>: mode
      --agent <name>:
      --allow <rule>:
      --deny <rule>:
      --disable-web-search:
      --disallowed-tools <tools>:
      --effort <level>:
      --max-turns <number>:
      --no-memory:
      --no-plan:
      --no-subagents:
      --reasoning-effort <level>:
      --rules <text>:
      --sandbox <profile>:
      --system-prompt-override <text>:
      --tools <tools>:
      --verbatim:
    refuses:
      - with: [--resume, --continue]
        says: --resume cannot be used with --continue
      - with: [--fork-session]
        unless: [--resume, --continue]
        says: --fork-session needs --resume or --continue
  grok models: {prints: mock}
  grok agent:
  grok agent stdio: {serves_acp: true}

formats:
  plain:
    end: [$text]
  json:
    end: [{text: $text, stopReason: EndTurn, sessionId: $id}]
    error: &error [{type: error, message: $text}]
  streaming-json:
    text: [{type: text, data: $text}]
    end: [{type: end, stopReason: EndTurn, sessionId: $id}]
    error: *error
