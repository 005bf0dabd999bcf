# A gateway with a command line needs no shim. This is acpx's, with the modes of codex:
#   capdrill run codex --through examples/acpx-command-line.yaml
id: acpx-command-line
behind: acp
files:
  .acpx/config.json: {agents: {drilled: {argv: ["${agent.command}"]}}}
cli:
  install:
    npm: ["acpx@0.19.1"]
  new_session: acpx drilled sessions new --name ${id}
  command: acpx --format json ${options} drilled prompt ${session} --file -
  resume: --session ${id}
  cancel: acpx drilled cancel --session ${id}
  allow: --approve-all
  set_mode: acpx drilled set-mode ${options} --session ${id}
  modes:
    read-only: read-only
    workspace-write: workspace-write
    agent-full-access: agent-full-access
  image_prompt:
    - {type: text, text: "${prompt}"}
    - {type: image, mimeType: image/png, data: "${image.base64}"}
