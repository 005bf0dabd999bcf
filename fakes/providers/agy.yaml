name: agy
target: antigravity
basis: documentation
version: 1.1.13
version_line: $version
usage_status: 2

model: default
models: {default: true}
modes:
  default: &asks {reads: run, writes: ask}
  accept-edits: *asks
  plan: {reads: run, writes: block}
  skip-permissions: {reads: run, writes: run}

commands:
  agy:
    arguments: [prompt]
    flags:
      -p, --print: headless
      --conversation <id>: resume
      -c, --continue: latest
      --model <model>: model
      --mode <accept-edits|plan>: mode
      --dangerously-skip-permissions: mode=skip-permissions
      --add-dir <directory>:
      --new-project:
      --print-timeout <duration>:
      --project <id>:
      --sandbox:
    refuses:
      - with: [--conversation, --continue]
        says: --conversation cannot be used with --continue
  agy models: {prints: default}

formats:
  text:
    end: [$text]
