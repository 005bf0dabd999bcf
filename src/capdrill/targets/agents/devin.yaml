id: devin
aliases: [Devin CLI]
licence: proprietary
terms: Cognition Terms of Service
needs_account: true
untried: written from how a gateway calls it; no registry has this CLI

# It prints plain text and no session id, so `latest` is the way back that can be drilled.
# Its flag that allows commands allows everything, so there is no `allow`.
cli:
  command: devin -p ${session} ${options} -- ${prompt}
  resume: --resume ${id}
  latest: --continue

acp:
  command: devin acp
