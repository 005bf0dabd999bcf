id: antigravity
aliases: [Gemini, Google Gemini, agy, Antigravity CLI, Google Antigravity]
licence: proprietary
terms: Google Antigravity Terms
needs_account: true
untried: written from how a gateway calls it; no registry has this CLI

# It prints plain text and no session id, so `latest` is the way back that can be drilled.
# Its flag that allows commands allows everything, so there is no `allow`.
cli:
  command: agy ${session} ${options} --print ${prompt}
  resume: --conversation ${id}
  latest: --continue
