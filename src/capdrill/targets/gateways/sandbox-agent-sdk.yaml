# Rivet's sandbox-agent, by the TypeScript SDK that its docs tell clients to use.
extends: sandbox-agent
id: sandbox-agent-sdk

acp:
  install:
    npm: ["sandbox-agent@0.4.2"]
  command: [node, sandbox-agent-sdk.mjs, "${install}"]
# It has one call to reopen a session, which takes an id of its own and nothing else.
# It cannot say that its client takes a form.
lacks: [resume, resume.cwd, changed_on_resume, vendor_id, fork, questions]
