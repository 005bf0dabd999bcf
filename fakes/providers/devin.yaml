name: devin
target: devin
basis: documentation
version: 3000.4.25
version_line: devin $version (7e8e528a)
usage_status: 2
defects: [no-steering]

model: default
models: {default: true}
modes:
  auto: &asks {reads: run, writes: ask}
  accept-edits: *asks
  smart: *asks
  dangerous: {reads: run, writes: run}

commands:
  devin:
    arguments: [prompt]
    flags:
      -p, --print [prompt]: headless prompt
      -r, --resume <id>: resume
      -c, --continue: latest
      --model <model>: model
      --permission-mode <auto|accept-edits|smart|dangerous>: mode
      --config <file>:
      --respect-workspace-trust [true|false]:
      --sandbox:
    refuses:
      - with: [--resume, --continue]
        says: --resume cannot be used with --continue
  devin acp: {serves_acp: true}

formats:
  text:
    end: [$text]
