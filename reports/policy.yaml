# What `make gate` requires of a run, against matrix.json beside this file. Any other cell
# that the run has must still agree with that matrix.
format_version: 1
targets:
  - target: claude-code
    rows: [resume, fork_history, interrupt, steering, images, compaction, vendor_id, auto_run,
      initial_mode, restore.model, interrupt.tool, exits_on_eof]
  - target: codex
    rows: [resume, fork_history, interrupt, steering, images, compaction, vendor_id, auto_run,
      initial_mode, resume.unknown_id, resume.foreign_id, resume.cwd, resume.state_in, restore.input,
      restore.last_turn, restore.effects, restore.workspace, restore.model, restore.mode,
      restore.authority, restore.compaction, fork.mode, fork.model, interrupt.ending, interrupt.tool,
      second_prompt, steering.cancel, images.with_uri, images.unknown_model, provider_error,
      exits_on_eof, stdout_clean, leaves_processes]
  - target: claude-code/stream-json
    rows: &most [resume, fork_history, interrupt, steering, images, compaction, vendor_id, auto_run,
      auto_run.tools, resume.unknown_id, resume.lost_store, restore.mode, restore.reported,
      interrupt.after, provider_error, output_limit, mcp, system_prompt, questions, events, usage,
      usage.cached, cache.prefix, sessions.routing, leaves_processes.background]
  - {target: codex/app-server, rows: *most}
  - {target: opencode, rows: &some [resume, interrupt, images, vendor_id]}
  - {target: pi, rows: *some}
  - {target: opencode/serve, rows: [interrupt, fork.mode]}
  - {target: pi/rpc, rows: [interrupt]}
  - {target: goose, rows: *most}
  - {target: grok, rows: [resume, interrupt, images]}
  - {target: claude-code/cli, rows: &cli [resume, fork_history, interrupt, auto_run]}
  - {target: codex/cli, rows: *cli}
  - {target: grok/cli, rows: [resume]}
  - {target: claude-code/tui, rows: [resume, interrupt]}
  - {target: codex/tui, rows: [resume, interrupt]}
  - {target: gemini-cli, rows: &core [interrupt, images]}
  - {target: vibe, rows: *core}
  - {target: fast-agent, rows: *core}
  - {target: openhands, rows: [interrupt]}
  - {target: claude-code/acp2, rows: [resume, interrupt]}
  - {target: codex/acp2, rows: [resume, interrupt]}
  - {target: vibe/cli, rows: [resume]}
  - {target: opencode/cli, rows: [resume]}
  - {target: gemini-cli/cli, rows: [resume]}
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
