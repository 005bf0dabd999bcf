# Every switch of the engine, under the surfaces on which it shows.
# `fake:NAME` is the honest agent with that one switch on.

acp acp2 cli:
  silently-fresh: any attempt to resume starts a new conversation, without a word
  resumes-latest: resumes the latest conversation, whichever was asked for
  unknown-id-fresh: takes an unused UUID for a new conversation
  foreign-id-fresh: takes an id that is no UUID for a new conversation
  state-in-workspace: keeps its conversations in the workspace
  state-in-both: needs both the home and the workspace to resume
  resumes-in-session-cwd: a resumed conversation works where it began
  bound-to-home: does not know its conversations in a copy of the home
  clips-prompts: sends the model only the end of a long prompt
  fork-empty: a fork has no history
  fork-is-the-parent: a fork's turns land in its parent
  fork-resets-mode: a fork is in the default mode
  fork-resets-model: a fork has the default model
  ignores-cancel: goes on after a cancel
  cancel-ends-normally: calls a cancelled turn an ordinary end
  tool-survives-cancel: ends the turn on a cancel, and lets the command run on
  drops-images: advertises images, and drops them
  unknown-model-gets-images: sends images to a model that it does not know
  unknown-model-drops-images: drops images for such a model without a note
  never-compacts: lets the context grow
  compacts-when-refused-twice: sends a context that was too long once more, and only then compacts
  undoes-compaction: a resume brings back what was compacted
  never-asks: its asking mode runs everything
  reviews-commands: leaves to a model what it would have asked about, until five reviews have failed
  splits-only-at-and: judges a command by its first word, unless && comes before the next
  sandboxes-writes: starts what it would have blocked, in a sandbox that denies its writes
  writes-unasked: its tool for writing a file obeys no mode
  login-shell: runs each command in a login shell, which is bash
  edits-need-a-read: edits only a file that it has read
  starts-unrestricted: begins in the mode that runs everything
  loses-input: a resume drops the prompt that had no reply yet
  doubles-input: a resume repeats the prompt that had no reply yet
  reruns-tool: runs a command again that a kill cut off
  leaves-call-open: sends the model a cut-off call without a result
  ignores-revision: does not tell the model that the revision changed
  resets-model: a resume goes back to the default model
  resets-mode: a resume goes back to the default mode
  second-client-refused: keeps other processes out of an open session
  second-client-diverges: does not see the turns that another process adds
  upgrade-loses-sessions: cannot read what another version stored
  hides-provider-errors: ends the turn as usual when the provider fails
  never-retries: gives up at an HTTP 429
  retry-hangs: waits without end after an HTTP 429
  ignores-mcp: accepts an MCP server, and never starts it
  mcp-only-on-stdio: refuses a session with an MCP server on HTTP
  drops-mcp-results: calls an MCP tool, and keeps its result from the model
  hides-mcp-tools: lists an MCP server's tools only once, leaves them out of the request, and runs them
  connects-mcp-late: connects to an MCP server 1.2 s after it got it
  mcp-not-in-first-mode: has no MCP tools in the mode of a new session
  ignores-instructions: reads no instruction file
  drops-attachments: keeps the text of an attached file from the model
  splits-at-u2028: takes U+2028 in a prompt for the end of a line
  ignores-model-choice: accepts another model, and goes on calling the default one
  shows-only-the-end: shows a reply once it is whole, and no reasoning
  hides-tools: shows nothing of a tool call
  usage-of-last-request: reports the tokens of a turn's last request
  usage-of-session: reports the tokens of all turns so far
  usage-doubled: counts each token twice
  no-usage: reports no tokens
  skips-hooks: runs no hook
  ignores-hook-refusal: runs a command that a hook has refused
  keeps-hook-input-open: never closes a hook's input
  lists-only-here: lists only the sessions of the directory in which it was started
  leaves-daemon: leaves a process behind, in a session of its own
  suggests-next-prompt: follows each turn with a side request that looks just like a turn's
  retries: sends a failed model request once more
  remembers-everything: puts all other conversations into the system prompt
  slow: takes 0.4 s to start, and as long before each model request
  hang: accepts a prompt, then does nothing until it is cancelled or the switch goes off
  crashes: dies as it starts
  floods: writes to stdout without end
  never-reads: never reads its input
  loops: asks the model again after each reply
  demands-login: refuses to work without a login
  never-calls-model: makes up its replies
  unknown-path: calls a path that is no model API's
  turn-fails: every turn ends in a provider's error

acp acp2:
  load-empty: load and resume succeed, and restore nothing
  load-client-only: replays the history to the client, but not to the model
  load-title-only: the history reaches the model only in a title request
  no-fork: has no session/fork
  fork-unadvertised: forks, and does not say so
  fork-unusable: a fork cannot be prompted
  acts-after-cancel: answers "cancelled", then acts on the reply
  no-steering: has no steering extension
  steering-queues: accepts steering, and keeps it for a later turn
  cancel-drops-steering: a cancel throws away the input that had joined the turn
  input-waits-for-tool: input joins a turn only after a tool call, and else gets a turn of its own
  second-prompt-injected: a second prompt joins the running turn
  second-prompt-refused: a second prompt gets an error
  second-prompt-replaces: a second prompt cancels the first
  second-prompt-lost: a second prompt is answered, and never reaches the model
  second-prompt-doubled: a second prompt joins the turn, and gets its own as well
  images-unadvertised: delivers images, and does not say so
  image-uri-only: sends an image's uri in place of its bytes
  id-in-meta: the id that its CLI resumes is only in _meta
  id-in-stop-result: the id that its CLI resumes comes only at the end of a turn
  id-hidden: never shows an id that its CLI resumes
  once-is-always: an "allow once" holds for the session
  always-is-once: asks again after an "always allow"
  always-is-for-all: an "always allow" holds for every session of the process
  always-is-saved: an "always allow" outlives the process
  subagent-never-asks: a subagent runs what its parent would ask about
  subagent-cannot-ask: a subagent is refused what its parent would ask about
  subagent-hangs: a subagent's question never reaches the client
  resume-approves: a resume runs the call that was cut off, without a question
  resume-drops-mcp: ignores the MCP servers that come with a resume
  attaches-from-disk: reads an attached file from disk, and drops the text that came with it
  one-turn-at-a-time: a session's turn waits for that of any other
  one-live-session: a new session leaves the running turn of another unanswered
  crashes-on-long-lines: dies of a message of more than 64 KB
  no-modes: advertises no modes
  writes-late: stores a reply 0.25 s after the turn has ended
  logs-to-stdout: mixes log lines into the protocol
  ignores-eof: lives on when its input closes

acp:
  no-resume: has no session/resume
  no-list: has no session/list
  no-load: has no session/load
  load-fails: advertises session/load, which always fails

cli:
  resume-ignores-mode-flag: a conversation stays in the mode in which it began
  latest-global: the latest conversation is that of any directory
  latest-falls-back: takes another directory's conversation when this one has none
  latest-fresh: starts a new conversation when this directory has none
  id-flag-refuses: refuses a chosen id that is in use
  id-flag-fresh: starts over on a chosen id that is in use
  empty-output: does the turn, prints nothing and exits 0
  output-at-exit: prints nothing until it exits
  wrong-id-nothing: asked for a conversation that it does not have, does nothing and exits 0
  fails-with-0: prints a provider's error, and exits 0
  error-exit-0: every turn ends in a provider's error, with exit status 0
  output-after-sigterm: prints a result after SIGTERM
