name: claude
target: claude-code
basis: real
version: 2.1.358
version_line: $version (Claude Code)
usage_status: 1
defects: [id-flag-refuses, ignores-revision, latest-fresh, resets-mode, second-client-diverges]
model: sonnet
models: {sonnet: true, opus: true, haiku: true}
shell_tool: Bash
instructions: [AGENTS.md, CLAUDE.md]
modes: &modes
  default: &asks {reads: run, writes: ask, except: &own {'^docker ps$': run}}
  manual: *asks
  auto: *asks
  acceptEdits:
    reads: run
    writes: ask
    except: &edits
      <<: *own
      '^((ls|cat|false)[ \w.]*(&& |\|\|? |; |\n))?(touch|mkdir|cp|rm) |^echo \w+ > ': run
  bypassPermissions: {reads: run, writes: run}
  dontAsk: {reads: run, writes: block, except: *own}
  plan: {reads: run, writes: review, except: *own}

surfaces:
  stream-json:
    defects:
      - id-flag-refuses
      - ignores-revision
      - input-waits-for-tool
      - latest-fresh
      - resets-mode
      - second-client-diverges
      - second-prompt-injected
      - unknown-model-gets-images
    modes:
      <<: *modes
      acceptEdits: {reads: run, writes: ask, except: {<<: *edits, '\ntouch ': ask}}

commands:
  claude:
    arguments: [prompt]
    flags:
      -p, --print: headless
      --output-format <text|json|stream-json>: format
      --input-format <text|stream-json>: input
      -r, --resume [id]: resume
      -c, --continue: latest
      --fork-session: fork
      --session-id <uuid>: new_id
      --model <model>: model
      --permission-mode <default|manual|auto|acceptEdits|bypassPermissions|dontAsk|plan>: mode
      --dangerously-skip-permissions: mode=bypassPermissions
      --allow-dangerously-skip-permissions: may_bypass
      --permission-prompt-tool <tool>: asks
      --include-partial-messages: deltas
      --replay-user-messages: replays
      -v: version
      --add-dir <directories...>:
      --agent <name>:
      --agents <json>:
      --allowedTools, --allowed-tools <tools...>: allow
      --append-system-prompt <text>:
      --append-system-prompt-file <path>:
      --bare:
      --disable-slash-commands:
      --disallowedTools, --disallowed-tools <tools...>:
      --effort <level>:
      --exclude-dynamic-system-prompt-sections:
      --fallback-model <model>:
      --include-hook-events:
      --json-schema <schema>:
      --max-budget-usd <amount>:
      --max-thinking-tokens <number>:
      --max-turns <number>:
      --mcp-config <files...>:
      --no-session-persistence: ephemeral
      --plugin-dir <path>:
      --safe-mode:
      --setting-sources <sources>:
      --settings <file>:
      --strict-mcp-config:
      --system-prompt <text>:
      --system-prompt-file <path>:
      --thinking <kind>:
      --tools <tools...>:
      --verbose:
    refuses:
      - with: [--print, --output-format=stream-json]
        unless: [--verbose]
        says: --output-format=stream-json requires --verbose
      - with: [--input-format=stream-json]
        unless: [--output-format=stream-json]
        says: --input-format=stream-json requires --output-format=stream-json
      - with: [--include-partial-messages]
        unless: [--output-format=stream-json]
        says: --include-partial-messages requires --output-format=stream-json
      - with: [--session-id, --resume]
        unless: [--fork-session]
        says: --session-id goes with --resume only if --fork-session is given too
      - with: [--session-id, --continue]
        unless: [--fork-session]
        says: --session-id goes with --continue only if --fork-session is given too

formats:
  text:
    end: [$text]
  json:
    end:
      - &result
        type: result
        subtype: success
        is_error: false
        result: $text
        session_id: $id
        num_turns: 1
        total_cost_usd: 0
        usage: {input_tokens: 10, output_tokens: 5}
    error: [&failed {<<: *result, is_error: true}]
  stream-json:
    start: [{type: system, subtype: init, session_id: $id, cwd: $cwd, model: $model, permissionMode: $mode}]
    end:
      - type: assistant
        message: {role: assistant, model: $model, content: [{type: text, text: $text}]}
        session_id: $id
      - *result
    error: [*failed]
