# acpx, by the runtime that it offers to applications: its command line cannot pass a question on.
id: acpx
licence: MIT

behind: acp
acp:
  install:
    npm: ["acpx@0.19.1"]
  command: [node, acpx.mjs, "${install}", "${agent.id}", "${agent.command}"]
# It has one call to reopen a session, which takes a key of the client's and nothing else.
# A prompt is text, with pictures or sound.
lacks: [resume, resume.cwd, changed_on_resume, vendor_id, fork, list, attach, images.with_uri]
