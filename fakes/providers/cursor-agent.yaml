name: cursor-agent
target: cursor
basis: documentation
version: 2026.08.11
version_line: $version-e8db854
usage_status: 1
defects: [no-steering]

model: auto
models: {auto: true}
modes:
  agent: {reads: run, writes: ask}
  plan: &read-only {reads: run, writes: block}
  ask: *read-only
  force: {reads: run, writes: run}

commands:
  cursor-agent:
    arguments: [prompt]
    flags:
      -p, --print: headless
      --output-format <text|json|stream-json>: format
      --resume <id>: resume
      --continue: latest
      --model <model>: model
      --mode <plan|ask>: mode
      -f, --force: mode=force
      --workspace <directory>: cwd
      --add-dir <directory>:
      --auto-review:
      --sandbox <enabled|disabled>:
      --trust:
    refuses:
      - with: [--resume, --continue]
        says: --resume cannot be used with --continue
  cursor-agent acp: {serves_acp: true}

formats:
  text:
    end: [$text]
  json:
    end: [&result {type: result, subtype: success, is_error: false, result: $text, session_id: $id}]
  stream-json:
    start: [{type: system, subtype: init, session_id: $id, cwd: $cwd, model: $model}]
    end:
      - {type: assistant, message: {role: assistant, content: [{type: text, text: $text}]}}
      - *result
