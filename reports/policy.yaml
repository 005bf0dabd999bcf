# What `make gate` requires of a run, against matrix.json beside this file. Any other cell
# that the run has must still agree with that matrix.
format_version: 1
targets:
  - target: claude-code
    rows: [resume, interrupt, steering, images, compaction, vendor_id, interrupt.tool]
  - target: codex
    rows: [resume, fork_history, interrupt, steering, images, compaction, vendor_id, auto_run,
      initial_mode, interrupt.tool, restore.mode, restore.model]
  - target: goose
    rows: [resume, fork_history, interrupt, steering, images, compaction, vendor_id, auto_run,
      auto_run.tools, resume.unknown_id, resume.lost_store, restore.mode, restore.reported,
      interrupt.after, provider_error, output_limit, mcp, system_prompt, questions, events, usage,
      usage.cached, cache.prefix, sessions.routing, leaves_processes.background]
  - target: claude-code/stream-json
    rows: &protocol [resume, fork_history, interrupt, steering, images, compaction,
      restore.mode, system_prompt, questions, usage.cached]
  - {target: codex/app-server, rows: *protocol}
  - {target: claude-code/cli, rows: &cli [resume, fork_history, interrupt]}
  - {target: codex/cli, rows: *cli}
  - {target: claude-code/tui, rows: [resume, interrupt]}
  - {target: codex/tui, rows: [resume, interrupt]}
  - {target: claude-code/acp2, rows: [interrupt]}
  - {target: codex/acp2, rows: [interrupt]}
  - {target: opencode, rows: &core [interrupt, images]}
  - {target: pi, rows: *core}
  - {target: grok, rows: *core}
  - {target: gemini-cli, rows: *core}
  - {target: vibe, rows: *core}
  - {target: opencode/serve, rows: [interrupt, fork.mode]}
  - {target: pi/rpc, rows: [interrupt]}
  - {target: grok/cli, rows: [resume]}
  - {target: vibe/cli, rows: [resume]}
max_age_days: 1
waivers:
  - target: vibe+no-logging
    row: resume
    versions: "3.0.2"
    expires: 2028-12-31
    reason: With session logging off it still advertises load. This profile exists to show that.
  - &theirs
    target: cline
    row: images
    versions: "3.0.76"
    expires: 2028-12-31
    reason: The agent's handshake promises more than it does. The matrix exists to show that.
  - {<<: *theirs, row: mcp}
  - {<<: *theirs, target: copilot, versions: "1.0.102", row: mcp}
  - {<<: *theirs, target: copilot, versions: "1.0.102", row: resources}
  - {<<: *theirs, target: gemini-cli, versions: "0.72.0", row: mcp}
  - {<<: *theirs, target: hermes, versions: "0.19.0", row: mcp}
  - {<<: *theirs, target: openhands, versions: "1.16.0", row: mcp}
  - {<<: *theirs, target: pi, versions: "0.0.34", row: mcp}
  - {<<: *theirs, target: fast-agent, versions: "0.10.48", row: sessions.list}
  - {<<: *theirs, target: kilo, versions: "7.7.7", row: sessions.list}
  - {<<: *theirs, target: opencode, versions: "1.19.5", row: sessions.list}
  - {<<: *theirs, target: qwen-code, versions: "0.24.4", row: sessions.list}
