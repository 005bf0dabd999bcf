id: claude-code
aliases: [Claude, Claude Code CLI, Claude Agent, Claude Agent ACP, Claude Code ACP, Anthropic Claude Code]
licence: Apache-2.0 (adapter); proprietary (agent)
terms: Anthropic Commercial Terms

env:
  ANTHROPIC_BASE_URL: ${model_url}
  ANTHROPIC_API_KEY: dummy
unknown_model:
  env: {ANTHROPIC_MODEL: unheard-of}
hooks:
  files:
    .claude/settings.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        UserPromptSubmit: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        PreToolUse: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        PostToolUse: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        Stop: [{hooks: [{type: command, command: "${hook.stop}"}]}]

cli: &cli
  install: &claude
    npm: ["@anthropic-ai/claude-code@2.1.358"]
  command: claude -p --output-format stream-json --verbose ${session} ${options} -- ${prompt}
  session_id: {pattern: '"session_id":"([^"]+)"'}
  resume: --resume ${id}
  latest: --continue
  fork: --resume ${id} --fork-session
  session_id_flag: --session-id ${id}
  other_model: --model haiku
  allow: --allowed-tools=Bash
  stream: --include-partial-messages
  effort: --effort ${effort}
  system_prompt: --append-system-prompt ${system_prompt}
  mcp:
    stdio:
      - '--mcp-config={"mcpServers": {"${mcp.name}": {"command": "${mcp.command}", "args": ${mcp.args}}}}'
      - --allowed-tools=mcp__${mcp.name}
    http:
      - '--mcp-config={"mcpServers": {"${mcp.name}": {"type": "http", "url": "${mcp.url}"}}}'
      - --allowed-tools=mcp__${mcp.name}
  modes:
    acceptEdits: --permission-mode acceptEdits
    plan: --permission-mode plan

acp: &acp
  install:
    npm: ["@agentclientprotocol/claude-agent-acp@0.101.0"]
    engine: {name: claude-code, package: "@anthropic-ai/claude-agent-sdk", key: claudeCodeVersion}
  command: [claude-agent-acp]
  native:
    <<: *cli
    program:
      - ${install}/node_modules/@anthropic-ai/claude-agent-sdk-*/claude
      - ${install}/node_modules/@anthropic-ai/claude-agent-sdk/cli.js

acp2: *acp

tui:
  install: *claude
  command: claude ${session} ${options}
  files:
    # Onboarding exits when it cannot reach Anthropic. The dialogs after it are answered.
    .claude.json: {hasCompletedOnboarding: true}
    .claude/settings.json: {prefersReducedMotion: true}
  session_id: {files: .claude/projects/*/*.jsonl, pattern: '"sessionId":"([^"]+)"'}
  resume: --resume ${id}
  # Its initial mode leaves commands to a reviewing model, and never asks.
  allow: --permission-mode default
  dialogs:
    - {shows: '❯ (\d\. )?Yes, I trust this folder', press: enter}
    - {shows: '❯ (\d\. )?No, exit\n.*Yes, I trust this folder', press: down}
    - {shows: 'use this API key\?\s+❯ (\d\. )?Yes', press: enter}
    - {shows: 'use this API key\?\s+(\d\. )?Yes', press: up}
    - {shows: 'No, keep manual mode', press: esc}
    - {shows: 'auto-mode-classifier-billing\s+enter to continue', press: enter}
  ready: '─\n❯(.*(?:\n  .*)*)\n─'
  working: esc to interrupt
  reply: '^[●⏺] .+'
  failed: 'API Error'
  permission: {shows: 'Do you want to (proceed|make this edit .*)\?\s+❯ 1\. Yes', allow: "1", deny: esc}
  quit: /exit

stream-json:
  install: *claude
  command: >-
    claude --output-format stream-json --verbose --input-format stream-json
    --permission-prompt-tool=stdio ${session} ${options}

profiles:
  ask-first:
    about: every command needs permission
    files:
      .claude/settings.json: {permissions: {defaultMode: default, ask: [Bash]}}
  model-in-settings:
    about: the user's settings name a model
    files:
      .claude/settings.json: {model: sonnet}
