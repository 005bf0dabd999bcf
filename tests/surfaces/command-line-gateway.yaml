id: command-line
behind: cli
cli:
  command: python3 command_line_gateway.py ${agent.command} prompt ${session} ${options}
  new_session: python3 command_line_gateway.py ${agent.command} new ${id}
  set_mode: python3 command_line_gateway.py ${agent.command} mode ${id} ${options}
  cancel: python3 command_line_gateway.py ${agent.command} cancel ${id}
  resume: ${id}
  allow: --allow shell
  modes: {read-only: read-only, full: full}
  image_prompt: {text: "${prompt}", png: "${image.base64}"}
