# Questions to the matrix in conftest.py. Python and TypeScript must both answer as written
# here, and give the same reasons. `is` holds a state, or some fields of the answer or plan.
# With `from: store`, the question goes to a store of the runs in history_samples.py.

# What each kind of row means
- {agent: codex, ask: [supports, resume], is: {state: "yes", value: [load, native, resume]}}
- {agent: codex, ask: [supports, steering, extension], is: "yes"}
- {agent: codex, ask: [supports, steering, prompt], is: "no"}
- {agent: codex, ask: [supports, images], is: "yes"}
- {agent: codex, ask: [supports, images, false], is: "no"}
- {agent: codex, ask: [supports, images.with_uri], is: {state: "no", value: false}}
- {agent: codex, ask: [supports, leaves_processes], is: "no"}
- {agent: codex, ask: [supports, leaves_processes, false], is: "yes"}
- {agent: codex, ask: [supports, restore.mode], is: {state: "no", value: reset}}
- {agent: codex, ask: [supports, restore.mode, reset], is: "yes"}
- {agent: codex, ask: [supports, second_prompt], is: "yes"}
- {agent: codex, ask: [supports, second_prompt, injected], is: "no"}
- {agent: codex, ask: [supports, initial_mode], is: {state: unknown, value: ask}}
- {agent: codex, ask: [supports, initial_mode, ask], is: "yes"}
- {agent: codex, ask: [supports, resume.state_in], is: unknown}
- {agent: codex, ask: [supports, resume.state_in, workspace], is: "no"}
- {agent: codex, ask: [supports, auto_run], is: unknown}
- agent: codex
  setup: {surface: cli}
  ask: [supports, resume.cwd]
  is: {state: unknown, value: session}
- {agent: codex, setup: {surface: cli}, ask: [supports, resume.cwd, caller], is: "no"}
- {agent: codex, setup: {surface: cli}, ask: [supports, resume.foreign_id], is: "no"}
- {agent: opencode, ask: [supports, resume], is: {state: "no", value: []}}
- {agent: opencode, ask: [supports, compaction], is: "no"}

# What was not seen is not a no
- {agent: codex, ask: [supports, compaction], is: {state: unknown, reason: "it hung"}}
- {agent: codex, ask: [supports, provider_error], is: {state: unknown, reason: "not drilled"}}
- agent: untried
  ask: [supports, resume]
  is: {state: unknown, reason: "native could not be tried"}
- {agent: untried, ask: [supports, resume, load], is: "no"}
- {agent: untried, ask: [supports, fork_history], is: "yes"}
- {agent: untried, ask: [supports, fork_history, rebuild], is: unknown}
- {agent: untried, ask: [supports, interrupt], is: {state: unknown, reason: "${x}"}}
- {agent: modeless, ask: [supports, restore.mode], is: {state: unknown, applies: false}}
- {agent: nobody, ask: [supports, images], is: {state: unknown, reason: "no agent nobody"}}
- agent: constructor
  ask: [supports, images]
  is: {state: unknown, reason: "no agent constructor"}

# Names
- {agent: " Claude ", ask: [supports, images], is: "yes"}
- {agent: gemini, ask: [supports, images], is: {state: unknown, reason: "no agent antigravity"}}
- {agent: gemini-cli, ask: [supports, images], is: "yes"}
- {agent: mistral, ask: [supports, images], is: {state: unknown, reason: "no agent vibe"}}
- {agent: codex/cli, ask: [supports, images], is: {state: unknown, reason: 'codex with surface="cli"'}}
- {agent: codex@2.13.0, ask: [supports, images], is: {state: unknown, reason: 'version="2.13.0"'}}
- agent: codex/cli@1+text
  ask: [supports, images]
  is: {state: unknown, reason: 'surface="cli", version="1", profile="text"'}
- {agent: "@openai/codex", ask: [supports, images], is: unknown}
- {agent: "codex//", ask: [supports, images], is: unknown}

# Versions
- {agent: codex, setup: {version: 2.13.0}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: 2.13.1}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {version: "2.1"}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {version: ""}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {version: 0.177.3}, ask: [supports, images], is: unknown}
- agent: codex
  setup: {version: 3.0.0, any_version: true}
  ask: [supports, images]
  is: {state: "yes", reason: "carried over to 3.0.0 from codex@2.13.0"}
- agent: claude-code
  ask: [supports, fork_history]
  is: {state: unknown, reason: "results differ"}
- {agent: claude-code, setup: {version: 0.70.0}, ask: [supports, fork_history], is: "yes"}
- agent: claude-code
  setup: {version: 0.71.0, any_version: true}
  ask: [supports, fork_history]
  is: "no"
- agent: claude-code
  setup: {version: 0.72.0, any_version: true}
  ask: [supports, fork_history]
  is: unknown

# The other parts of a setup
- {agent: codex, setup: {profile: text}, ask: [supports, images], is: "no"}
- {agent: codex, setup: {profile: other}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {model: live}, ask: [supports, images], is: "no"}
- {agent: codex, setup: {surface: tui}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {surface: tui, any_version: true}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {surface: null, version: null}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {engine: codex 0.172.0}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {engine: codex 0.173.0}, ask: [supports, images], is: unknown}
- agent: codex
  setup: {engine: 0.172.0}
  ask: [supports, images]
  is: {state: unknown, reason: "its name, a space and its version"}
- {agent: codex, setup: {platform: macos-arm64}, ask: [supports, images], is: unknown}
- {agent: codex, setup: {root: false}, ask: [supports, images], is: unknown}
- agent: split
  ask: [supports, images]
  is: {state: unknown, reason: "no for split@1.0.0 on macos-arm64"}
- {agent: split, setup: {platform: macos-arm64}, ask: [supports, images], is: "no"}
- {agent: split, ask: [supports, interrupt], is: unknown}
- {agent: split, ask: [supports, resume], is: {state: "yes", value: null}}
- {agent: rooted, ask: [supports, images], is: {state: unknown, reason: "as root"}}
- {agent: rooted, setup: {root: false}, ask: [supports, images], is: "no"}
- agent: opencode
  ask: [setups]
  is: {setups: [{surface: acp, profile: default, model: scripted, platform: linux-x86_64,
    root: null, version: 1.19.5, engine: null}]}

# Fakes and age
- {agent: "fake:honest", ask: [supports, images], is: {state: unknown, reason: "from a fake"}}
- {agent: "fake:mislabelled", ask: [supports, images], is: unknown}
- {agent: "fake:honest", ask: [setups], is: {setups: []}}
- {agent: "fake:honest", trust: {allow_fakes: true}, ask: [supports, images], is: "yes"}
- {agent: codex, trust: {today: "2027-01-24"}, ask: [supports, images], is: "yes"}
- agent: codex
  trust: {today: "2027-01-25"}
  ask: [supports, images]
  is: {state: unknown, reason: "stale"}
- agent: codex
  trust: {today: "2026-12-26", max_age_days: 0}
  ask: [supports, images]
  is: unknown
- agent: codex
  trust: {today: "2030-01-01", max_age_days: null}
  ask: [supports, images]
  is: "yes"
- {agent: codex, trust: {today: "2026-12-24"}, ask: [supports, images], is: "yes"}
- agent: codex
  trust: {today: "2026-12-23"}
  ask: [supports, images]
  is: {state: unknown, reason: "future"}

# A stale setup may be the caller's
- agent: old-platform
  setup: {version: 1.0.0}
  ask: [supports, images]
  is: {state: unknown, reason: "on macos-arm64 was observed on 2026-11-01, which is stale"}
- {agent: old-platform, setup: {platform: linux-x86_64}, ask: [supports, images], is: "yes"}
- {agent: old-version, ask: [supports, images], is: {state: unknown, reason: "name the setup"}}
- {agent: old-version, setup: {version: 1.0.0}, ask: [supports, images], is: "yes"}
- {agent: old-version, setup: {version: 0.9.0, any_version: true}, ask: [accepts_image], is: unknown}
- {agent: old-version, setup: {version: 2.0.0, any_version: true}, ask: [accepts_image], is: unknown}
- {agent: old-engine, ask: [supports, images], is: unknown}
- {agent: old-root, ask: [supports, images], is: {state: unknown, reason: "as root"}}

# The caller's own mistakes
- {agent: codex, ask: [supports, imagse], is: {refused: true}}
- {agent: codex, ask: [supports, constructor], is: {refused: true}}
- {agent: codex, ask: [supports, resume, laod], is: {refused: true}}
- {agent: codex, ask: [supports, resume, true], is: {refused: true}}
- {agent: codex, ask: [supports, images, kept], is: {refused: true}}
- {agent: codex, ask: [supports, auto_run, ran], is: {refused: true}}
- {agent: codex, setup: {surface: http}, ask: [supports, images], is: {refused: true}}
- {agent: codex, setup: {verison: 3.0.0}, ask: [supports, images], is: {refused: true}}

# Resume
- agent: codex
  ask: [resume_plan]
  is: {answer: "yes", way: load, set_again: [mode, model], unverified: [], warnings: [last turn]}
- {agent: claude, ask: [resume_plan], is: {way: resume, set_again: [], warnings: []}}
- agent: codex
  setup: {surface: cli}
  ask: [resume_plan]
  is: {way: native, set_again: [mode], unverified: [mode], warnings: [another form]}
- agent: codex
  setup: {version: 9.9.9}
  ask: [resume_plan]
  is: {answer: unknown, way: null, set_again: [mode, model], unverified: [mode, model]}
- {agent: forgetful, ask: [resume_plan],
  is: {set_again: [effort, system_prompt], unverified: [], warnings: [not to be trusted]}}
- {agent: unsure, ask: [resume_plan], is: {set_again: [effort], unverified: [effort], warnings: []}}
- {agent: loses-effort, ask: [resume_plan], is: {set_again: [mode, model, effort], unverified: [mode, model]}}
- {agent: modeless, ask: [resume_plan], is: {way: load, set_again: [model]}}
- {agent: vendor-only, ask: [resume_plan], is: {way: native, unverified: [mode, model]}}
- {agent: opencode, ask: [resume_plan], is: {answer: "no", way: null}}
- {agent: split, ask: [resume_plan], is: {answer: unknown, way: null}}

# Swap and clone
- {agent: codex, ask: [swap_plan, claude], is: {warnings: []}}
- {agent: codex, ask: [swap_plan, opencode], is: {warnings: [back to opencode will start over]}}
- {agent: opencode, ask: [swap_plan, codex], is: {warnings: [back to opencode will start over]}}
- {agent: codex, ask: [swap_plan, untried], is: {warnings: [back to untried may start over]}}
- {agent: codex, ask: [clone_plan], is: {way: fork, carries: history}}
- {agent: untried, ask: [clone_plan], is: {way: replay, carries: text, set_again: [mode, model]}}
- {agent: kilo, setup: {surface: serve}, ask: [clone_plan], is: {way: fork, set_again: [mode]}}
- {agent: kilo, setup: {surface: serve}, ask: [resume_plan], is: {way: native, set_again: []}}
- {agent: kilo, setup: {surface: serve}, ask: [runs_unasked, touch touched.txt], is: "no"}
- {agent: kilo, setup: {surface: rpc}, ask: [can_steer], is: {state: unknown, reason: only with serve}}
- {agent: opencode, ask: [clone_plan], is: {answer: "no", carries: nothing}}
- {agent: claude, ask: [clone_plan], is: {answer: unknown, carries: null}}

# Images, steering and cancel
- {agent: codex, ask: [accepts_image], is: "yes"}
- {agent: codex, options: {with_uri: true}, ask: [accepts_image], is: "no"}
- {agent: codex, options: {unknown_model: true}, ask: [accepts_image], is: unknown}
- {agent: codex, options: {with_uri: true, unknown_model: true}, ask: [accepts_image], is: "no"}
- {agent: codex, ask: [can_steer], is: {state: "yes", value: [extension]}}
- {agent: opencode, ask: [can_steer], is: "no"}
- {agent: codex, ask: [can_cancel], is: "yes"}
- {agent: wedges, ask: [can_cancel], is: {state: "yes", warnings: [sent again, must be restarted]}}
- {agent: codex, options: {tool_running: true}, ask: [can_cancel], is: "no"}

# MCP servers
- {agent: codex, ask: [accepts_mcp_server, http], is: {state: "yes", value: [http, stdio]}}
- {agent: codex, ask: [accepts_mcp_server, sse], is: {state: unknown, reason: "sse is not drilled"}}
- {agent: codex, options: {after_resume: true}, ask: [accepts_mcp_server, stdio], is: "yes"}
- {agent: codex, options: {after_resume: true}, ask: [accepts_mcp_server, http], is: "yes"}
- {agent: poor, options: {after_resume: true}, ask: [accepts_mcp_server, http], is: "no"}
- {agent: loses-mcp, options: {after_resume: true}, ask: [accepts_mcp_server, http], is: unknown}
- {agent: poor, ask: [accepts_mcp_server, stdio], is: "yes"}
- {agent: poor, ask: [accepts_mcp_server, http], is: "no"}
- {agent: poor, options: {after_resume: true}, ask: [accepts_mcp_server, stdio], is: "no"}
- {agent: one-file, options: {after_resume: true}, ask: [accepts_mcp_server, stdio], is: unknown}
- {agent: half-tried, ask: [accepts_mcp_server, stdio], is: unknown}
- {agent: half-tried, options: {after_resume: true}, ask: [accepts_mcp_server, http], is: "yes"}
- {agent: opencode, ask: [accepts_mcp_server, stdio], is: unknown}

# Instructions
- {agent: two-files, ask: [instructions_file], is: {state: "yes", value: CLAUDE.md}}
- {agent: two-files, ask: [instructions_file, one-file], is: {state: "yes", value: GEMINI.md}}
- {agent: two-files, ask: [instructions_file, one-file, codex], is: {state: "no", value: null}}
- {agent: half-tried, ask: [instructions_file], is: {state: "yes", value: CLAUDE.md}}
- {agent: codex, ask: [instructions_file, half-tried], is: {state: unknown, value: null}}
- {agent: codex, ask: [instructions_file, nobody], is: unknown}
- {agent: poor, ask: [instructions_file], is: "no"}
- {agent: uneven, ask: [instructions_file], is: {state: unknown, reason: "results differ"}}

# Sharing a process, and usage
- {agent: codex, ask: [can_share_process], is: "yes"}
- {agent: poor, ask: [can_share_process], is: {state: "no", value: serial}}
- {agent: codex, setup: {surface: cli}, ask: [can_share_process], is: unknown}
- {agent: two-files, ask: [usage_plan], is: {answer: unknown, method: sum, add_cached: false}}
- {agent: cached-apart, ask: [usage_plan], is: {answer: "yes", method: sum, add_cached: true}}
- {agent: cached-inside, ask: [usage_plan], is: {answer: "yes", method: difference, add_cached: false}}
- {agent: cached-missing, ask: [usage_plan], is: {answer: "no", method: lower_bound}}
- {agent: codex, ask: [usage_plan], is: {answer: "no", method: lower_bound}}
- {agent: poor, ask: [usage_plan], is: {answer: "no", method: unusable}}
- {agent: uneven, ask: [usage_plan], is: {answer: unknown, method: null}}
- {agent: opencode, ask: [usage_plan], is: {answer: unknown, method: null}}

# Commands: modes
- {agent: codex, ask: [runs_unasked, "ls"], is: "yes"}
- {agent: codex, ask: [runs_unasked, "touch touched.txt"], is: {state: "no", value: asked}}
- agent: codex
  ask: [runs_unasked, "touch touched.txt", sandbox]
  is: {state: "no", value: blocked}
- {agent: codex, ask: [runs_unasked, "touch touched.txt", open], is: "yes"}
- agent: codex
  ask: [runs_unasked, "touch touched.txt", review]
  is: {state: unknown, value: reviewed}
- {agent: codex, ask: [runs_unasked, "pwd", review], is: unknown}
- {agent: codex, ask: [runs_unasked, "ls", plan], is: unknown}
- {agent: codex, ask: [runs_unasked, "ls", constructor], is: unknown}
- {agent: codex, ask: [runs_unasked, "rm a", __proto__], options: &similar {similar: true},
   is: "yes"}
- {agent: codex, setup: {surface: cli}, ask: [runs_unasked, "rm doomed.txt"], is: "no"}
- {agent: modeless, ask: [runs_unasked, "rm doomed.txt"], is: "yes"}
- {agent: lost-mode, ask: [runs_unasked, "ls"], is: unknown}
- {agent: opencode, ask: [runs_unasked, "ls"], is: unknown}

# A command that was not tried is unknown, unless likeness is asked for
- {agent: codex, ask: [runs_unasked, "cat README.md"], is: {state: unknown, reason: not tried}}
- {agent: codex, ask: [runs_unasked, "rm app.py"], is: unknown}
- {agent: codex, ask: [runs_unasked, "ls && git status"], is: unknown}
- {agent: codex, ask: [runs_unasked, "rm app.py"], options: *similar, is: {basis: similar}}
- {agent: codex, ask: [runs_unasked, "ls"], options: *similar, is: {basis: observed}}
- {agent: codex, ask: [runs_unasked, "pwd", review], options: *similar, is: {basis: observed}}

# Commands that are like one that was tried
- {agent: codex, ask: [runs_unasked, "  git   status\n"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "cat README.md"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "cat src/app.py"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "cat 'notes.txt'"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "head -n 40 Makefile"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "grep TODO app.py"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "sed -n 1p app.py"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "rm app.py"], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "mkdir docs"], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "cat notes.txt", picky], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "cat third.txt", picky], options: *similar, is: unknown}

# Commands that are not, even in a mode where all that was tried ran
- {agent: codex, ask: [runs_unasked, "", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "constructor", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat /etc/hosts", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat ../notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat src/../../x", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat .env", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat src/.git/config", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat prod.env", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat keys/id_rsa", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat ~/notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat '/etc/hosts'", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat -", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat -n notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat a.txt b.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat 'a b'", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "rm -rf made", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "rm .", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls -R", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "git push", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "git status --short", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "git tag -d", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "git log --output=x", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "find . -name '*.mark' -delete", open], options: *similar,
   is: unknown}
- {agent: codex, ask: [runs_unasked, "find / -name '*.mark'", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "sed -n 1wx notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "sort", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "/bin/cat notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "'cat' notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "CAT notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "X=1 ls", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "sudo ls", open], options: *similar, is: unknown}

# Shell syntax whose meaning depends on the machine
- {agent: codex, ask: [runs_unasked, "cat notes.txt > out.txt", open], options: *similar,
   is: unknown}
- {agent: codex, ask: [runs_unasked, "cat notes.txt>out.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls 2>&1", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat < notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat <<x", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat $(ls)", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat `ls`", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat \"$(ls)\"", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat <(ls)", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat $FILE", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat *.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat note?.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat {a,b}", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat no\\tes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "(ls)", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls &", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls & ls", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls |& sort", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls # fine", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat 'notes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls |", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "&& ls", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls ;; ls", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls\rpwd", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls\u00a0-la", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat n\u00f6tes.txt", open], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "echo hello > redirected.txt", open], options: *similar,
   is: "yes"}
- {agent: codex, ask: [runs_unasked, "echo hello > other.txt", open], options: *similar,
   is: unknown}

# Pipelines and lists
- {agent: codex, ask: [runs_unasked, "ls && git status"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "ls;pwd"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "ls\n\npwd"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "git status || pwd"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "ls | sort"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "cat a.txt |\n grep x | wc -c"], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "ls && rm a.txt"], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls\nrm a.txt"], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls || rm a.txt"], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "rm a.txt | sort"], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls | sh"], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls && sort"], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cd src && ls"], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "cat 'a; ls'"], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls; rm a.txt", sandbox], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls || rm a.txt", sandbox], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls && touch chained.txt", first-word], options: *similar,
   is: "yes"}
- {agent: codex, ask: [runs_unasked, "ls && rm a.txt", first-word], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls | wc -c", no-pipes], options: *similar, is: unknown}

# One separator proves nothing about another
- {agent: codex, ask: [runs_unasked, "ls && rm x", only-and], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls ; rm x", only-and], options: *similar,
   is: {state: unknown, reason: "`;`"}}
- {agent: codex, ask: [runs_unasked, "ls || rm x", only-and], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "ls\nrm x", only-and], options: *similar,
   is: {state: unknown, reason: newline}}
- {agent: codex, ask: [runs_unasked, "ls && cat a; pwd", only-and], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "rm b || ls", first-stopped], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls || rm b", first-stopped], options: *similar, is: unknown}
- {agent: codex, ask: [runs_unasked, "git push", deny-rule], options: *similar, is: "no"}
- {agent: codex, ask: [runs_unasked, "ls; git push", deny-rule], options: *similar, is: unknown}

# What starts is never a no
- {agent: codex, ask: [runs_unasked, "rm a.txt", confined], options: *similar,
   is: {state: "yes", value: blocked}}
- {agent: codex, ask: [runs_unasked, "ls; rm a.txt", confined], options: *similar,
   is: {state: "yes", value: blocked}}
- {agent: codex, ask: [runs_unasked, "rm doomed.txt", escalates], options: *similar, is: "yes"}
- {agent: codex, ask: [runs_unasked, "rm a.txt", unrecorded], options: *similar,
   is: {state: unknown, value: blocked}}
- {agent: codex, ask: [runs_unasked, "ls && rm a.txt", unrecorded], options: *similar, is: unknown}

# Parts speak for the whole only where something shows that they do
- {agent: joins, ask: [runs_unasked, "cat a", neither], options: *similar, is: "yes"}
- {agent: joins, ask: [runs_unasked, "ls && cat a", neither], options: *similar,
   is: {state: unknown, reason: "&&"}}
- {agent: joins, ask: [runs_unasked, "ls | wc -c", neither], options: *similar, is: unknown}
- {agent: joins, ask: [runs_unasked, "ls && rm a", neither], options: *similar, is: unknown}
- {agent: joins, ask: [runs_unasked, "ls; pwd", never-joined], options: *similar, is: unknown}
- {agent: joins, ask: [runs_unasked, "ls | wc -c", only-pipeline], options: *similar, is: "yes"}
- {agent: joins, ask: [runs_unasked, "ls && cat a", only-pipeline], options: *similar, is: unknown}
- {agent: joins, ask: [runs_unasked, "ls | wc -c; pwd", only-pipeline], options: *similar,
   is: unknown}
- {agent: joins, ask: [runs_unasked, "ls && rm a", only-list], options: *similar, is: "no"}
- {agent: joins, ask: [runs_unasked, "ls && cat a", only-list], options: *similar, is: unknown}
- {agent: joins, ask: [runs_unasked, "ls | wc -c", only-list], options: *similar, is: unknown}
- {agent: joins, ask: [runs_unasked, "ls && cat a", never-stopped], options: *similar, is: "yes"}
- {agent: joins, ask: [runs_unasked, "ls && rm a", never-stopped], options: *similar, is: unknown}

# Inference, row by row
- {from: store, agent: sparse, setup: {version: 1.1.0, infer: true}, ask: [supports, images],
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.2.0], reason: inferred for 1.1.0}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true},
  ask: [supports, interrupt.tool],
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.10.0]}}
- {from: store, agent: sparse, setup: {version: 1.2.0}, ask: [supports, interrupt.tool],
  is: {state: unknown, basis: null, reason: was not drilled}}
- {agent: sparse, setup: {version: 1.1.0, infer: true}, ask: [supports, images],
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.2.0], reason: inferred for 1.1.0}}
- {agent: sparse, setup: {version: 1.2.0, infer: true}, ask: [supports, interrupt.tool],
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.10.0]}}
- {agent: sparse, setup: {version: 1.2.0}, ask: [supports, interrupt.tool],
  is: {state: unknown, basis: null, reason: was not drilled}}
- {from: store, agent: sparse, setup: {version: 1.1.0}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: only with 1.0.0}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true}, ask: [supports, images],
  is: {state: "yes", basis: observed, inferred_from: []}}
- {from: store, agent: sparse, setup: {version: 1.3.0, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: it changed between 1.2.0 and 1.4.0}}
- {from: store, agent: sparse, setup: {version: 1.3.0, infer: true}, ask: [supports, steering],
  is: {state: unknown, basis: null, reason: it changed between 1.0.0 and 1.10.0}}
- {from: store, agent: sparse, setup: {version: 1.5.9, infer: true}, ask: [supports, images],
  is: {state: "no", basis: carried, inferred_from: [1.4.0]}}
- {from: store, agent: sparse, setup: {version: 1.6.0, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: more than one minor version past 1.4.0}}
- {from: store, agent: sparse, setup: {version: 2.0.0, infer: true}, ask: [supports, interrupt],
  is: unknown}
- {from: store, agent: sparse, setup: {version: 1.0.0-rc.1, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: older than 1.0.0}}
- {from: store, agent: sparse, setup: {version: 1.4.0, infer: true}, ask: [supports, usage],
  is: {state: unknown, basis: observed}}
- {from: store, agent: opens, setup: {version: 1.1.0, infer: true}, ask: [supports, usage],
  is: {state: unknown, basis: null, reason: is unknown in 1.2.0}}
- {from: store, agent: sparse, setup: {version: 1.3.0, infer: true}, ask: [supports, restore.mode],
  is: {applies: false, basis: between}}
- {from: store, agent: sparse, setup: {version: 1.3.0, infer: true}, ask: [supports, initial_mode],
  is: {value: ask, basis: between}}

# A store is sparse, and a matrix is not
- {from: store, agent: sparse, ask: [supports, interrupt], is: {state: "yes", basis: observed}}
- {agent: sparse, ask: [supports, interrupt], is: unknown}
- {agent: sparse, setup: {infer: true}, ask: [supports, interrupt], is: unknown}
- {from: store, agent: sparse, ask: [supports, hooks],
  is: {state: unknown, basis: null, reason: not drilled in any version}}
- {from: store, agent: codex, setup: {version: 2.13.0}, ask: [supports, interrupt], is: "yes"}
- {from: store, agent: long, ask: [supports, images],
  is: {state: unknown, reason: "setup: yes for long@1.8.0 on linux-x86_64; no for long@1.9.0"}}
- {from: store, agent: long, setup: {version: 3.0.0}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: "1.3.0, 7 more, 1.11.0"}}

# any_version
- {from: store, agent: sparse, setup: {version: 1.4.0, any_version: true},
  ask: [supports, interrupt],
  is: {state: "yes", basis: carried, inferred_from: [1.0.0, 1.2.0, 1.10.0]}}
- {from: store, agent: sparse, setup: {version: 9.0.0, infer: true, any_version: true},
  ask: [supports, interrupt],
  is: {state: "yes", basis: carried}}
- {from: store, agent: sparse, setup: {version: 1.3.0, infer: true, any_version: true},
  ask: [supports, steering],
  is: {state: unknown, basis: null, reason: it changed between}}
- {agent: codex, setup: {version: 3.0.0, any_version: true}, ask: [supports, images],
  is: {basis: carried, inferred_from: [2.13.0]}}

# Engines and platforms
- {from: store, agent: engines, setup: {version: 1.0.0}, ask: [supports, images],
  is: {state: unknown, reason: with core 1.0.0; no for}}
- {from: store, agent: engines, setup: {version: 1.1.0, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: between 1.0.0 with core 1.0.0 and 1.0.0 with core 2.0.0}}
- {from: store, agent: codex, setup: {version: 2.0.0, infer: true, engine: codex 0.173.0},
  ask: [supports, images],
  is: {state: "yes", basis: between}}
- {from: store, agent: codex, setup: {version: 2.0.0, infer: true, engine: codex 0.150.0},
  ask: [supports, images],
  is: {state: unknown, basis: null, reason: nor with engine}}
- {from: store, agent: engines, setup: {version: 1.0.0, engine: "core-cli v2.0\n"},
  ask: [supports, images],
  is: "no"}
- {from: store, agent: engines, setup: {version: 1.0.0, engine: other 2.0.0},
  ask: [supports, images],
  is: unknown}
- {from: store, agent: platforms, setup: {version: 1.1.0, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: name the setup}}
- {from: store, agent: platforms, setup: {version: 1.1.0, infer: true, platform: linux-x86_64},
  ask: [supports, images],
  is: "yes"}
- {from: store, agent: platforms, setup: {version: 1.2.0, infer: true}, ask: [supports, images],
  is: {state: "yes", basis: observed}}
- {from: store, agent: platforms, setup: {version: 1.4.0, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: no for platforms@1.3.0 on macos-arm64}}
- {from: store, agent: platforms, setup: {version: 1.4.5, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: the results differ}}

# Decisions are as firm as their weakest part
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true},
  ask: [can_cancel], options: {tool_running: true},
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.10.0]}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true},
  ask: [accepts_mcp_server, stdio], options: {after_resume: true},
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.10.0]}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true}, ask: [runs_unasked, ls],
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.10.0]}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true}, ask: [runs_unasked, ls, ask],
  is: {state: "yes", basis: observed}}
- {from: store, agent: sparse, setup: {version: 1.2.0}, ask: [runs_unasked, ls], is: unknown}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true},
  ask: [instructions_file, sparse],
  is: {state: "yes", basis: between, inferred_from: [1.0.0, 1.10.0]}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true}, ask: [clone_plan],
  is: {answer: {basis: between, reason: in part inferred}, set_again: [model]}}
- {from: store, agent: sparse, setup: {version: 1.2.0, infer: true}, ask: [resume_plan],
  is: {answer: {basis: between}, set_again: [], warnings: [is lost, last turn]}}
- {from: store, agent: sparse, setup: {version: 1.2.0}, ask: [resume_plan],
  is: {answer: {basis: observed}, warnings: [is lost, "seen in 1.0.0, 1.10.0"]}}
- {from: store, agent: sparse, setup: {version: 1.3.0, infer: true}, ask: [resume_plan],
  is: {answer: {basis: carried}, warnings: [seen in 1.2.0, last turn]}}
- {from: store, agent: opens, setup: {version: 1.0.5, infer: true}, ask: [runs_unasked, ls],
  is: {state: unknown, basis: null, reason: it changed between 1.0.0 and 1.2.0}}
- {from: store, agent: opens, setup: {version: 1.2.1, infer: true}, ask: [runs_unasked, rm a],
  is: {state: "yes", basis: carried}}

# Versions as they are printed
- {agent: codex, setup: {version: "2.13"}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: v2.13.0}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: "2.13.0 (Claude Code)\n"}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: "kimi, version 2.13"}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: "@scope/name 2.13.0"}, ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: "GitHub Copilot CLI 2.13.0.\r\nUpdate to 3.0.0"},
  ask: [supports, images], is: "yes"}
- {agent: codex, setup: {version: "Warning: Node 18.2.0 is old\n2.13.0"}, ask: [supports, images],
  is: "yes"}
- {agent: codex, setup: {version: latest, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: no version}}
- {agent: codex, setup: {version: "^2.13.0", infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: no version}}
- {agent: codex, setup: {version: 2.13.x, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: no version}}
- {agent: codex, setup: {version: 2.13.0 or 2.14.0, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: several versions}}
- {agent: codex, setup: {version: 2.13.0+local}, ask: [supports, images], is: unknown}
- {from: store, agent: spelt, setup: {version: "1.2"}, ask: [supports, images], is: "yes"}
- {from: store, agent: spelt, setup: {version: 1.2.0}, ask: [supports, images], is: "no"}
- {from: store, agent: spelt, setup: {version: nightly 7, infer: true}, ask: [supports, images],
  is: "yes"}
- {from: store, agent: codex, setup: {version: codex-cli 0.177.3, surface: cli},
  ask: [supports, images],
  is: {state: "no", basis: observed}}
- {from: store, agent: codex, setup: {version: codex-cli 0.177.3, infer: true},
  ask: [supports, images],
  is: {state: unknown, basis: null, reason: 'surface="cli" has that version'}}
- {from: store, agent: codex, setup: {version: 0.177.3, infer: true}, ask: [supports, images],
  is: {state: unknown, basis: null, reason: the engine's version}}
- {from: store, agent: codex, setup: {version: codex-cli 0.180.0, infer: true},
  ask: [supports, images],
  is: {state: unknown, basis: null, reason: the engine's version}}
- {from: store, agent: codex, setup: {version: codex-acp 0.17.0, infer: true},
  ask: [supports, images],
  is: {state: "yes", basis: between}}

# Age in a store
- {from: store, agent: dated, setup: {version: 1.0.0}, ask: [supports, images], is: "yes"}
- {from: store, agent: dated, setup: {version: 1.1.0, infer: true}, ask: [supports, images],
  is: "yes"}
- {from: store, agent: dated, setup: {version: 1.2.1, infer: true}, ask: [supports, images],
  is: {state: unknown, reason: stale}}
- {from: store, agent: dated, ask: [supports, images], is: {state: unknown, reason: stale}}
- {from: store, agent: dated, setup: {version: 1.0.0},
  trust: {max_age_days: 30}, ask: [supports, images],
  is: {state: unknown, reason: stale}}
- {from: store, agent: dated, setup: {version: 1.0.0},
  trust: {today: "2026-01-01"}, ask: [supports, images],
  is: {state: unknown, reason: future}}
- {from: store, agent: undated, setup: {version: 1.0.0}, ask: [supports, images],
  is: {state: unknown, reason: stale}}
- {from: store, agent: undated, setup: {version: 1.1.0, infer: true}, ask: [supports, images],
  is: {state: unknown, reason: stale}}
- {from: store, agent: tracked, ask: [supports, images], is: "yes"}
- {from: store, agent: tracked, trust: {max_age_days: 30}, ask: [supports, images],
  is: {state: unknown, reason: stale}}

# Each row has its own age
- {from: store, agent: patched, setup: {version: 1.0.0}, ask: [supports, images], is: "yes"}
- {from: store, agent: patched, ask: [supports, interrupt], is: "yes"}
- {from: store, agent: patched, setup: {version: 1.0.0}, ask: [supports, resources], is: unknown}
- {from: store, agent: patched, ask: [supports, hooks.deny], is: {state: unknown, reason: future}}

# Several runs of one release
- {from: store, agent: conflict, setup: {version: 1.0.0}, ask: [supports, images],
  is: {state: unknown, reason: "2 runs disagreed: no, yes"}}
- {from: store, agent: recipe, setup: {version: 1.0.0}, ask: [supports, images], is: "no"}
- {from: store, agent: same-day, setup: {version: 1.0.0}, ask: [supports, images], is: "no"}
- {from: store, agent: at-times, setup: {version: 1.0.0}, ask: [supports, restore.mode],
  is: {state: unknown, reason: "came back in some drills"}}
- {from: store, agent: redrilled, setup: {version: 1.0.0}, ask: [supports, images], is: "no"}

# Through a gateway
- {agent: relayed, ask: [supports, images], is: "yes"}
- {agent: relayed, ask: [supports, interrupt], is: {state: unknown, reason: was not drilled}}
- {agent: relayed, setup: {through: acpx@0.19.1}, ask: [supports, images],
  is: {state: "no", reason: "relayed@1.0.0 --through acpx@0.19.1: images is false"}}
- {agent: relayed, setup: {through: acpx@0.20.0}, ask: [supports, images], is: "yes"}
- {agent: relayed, setup: {through: ACPX}, ask: [supports, interrupt], is: "yes"}
- {agent: relayed, setup: {through: acpx}, ask: [supports, images],
  is: {state: unknown, reason: "no for relayed@1.0.0 --through acpx@0.19.1 on linux"}}
- {agent: relayed, setup: {through: acpx+strict}, ask: [supports, images], is: "yes"}
- {agent: relayed, setup: {through: acpx@0.19.1+default}, ask: [supports, images], is: "no"}
- {agent: relayed, setup: {through: acpx@0.21.0, infer: true, any_version: true},
  ask: [supports, interrupt], is: {state: unknown, reason: "only through acpx@0.19.1, "}}
- {agent: relayed, setup: {through: ""}, ask: [supports, images], is: unknown}
- {agent: relayed, setup: {through: acpx@0.19.1}, ask: [clone_plan],
  is: {way: null, answer: {state: unknown, reason: "not offered through the gateway: it has no way"}}}
- {agent: relayed, setup: {through: acpx@0.19.1}, ask: [supports, resume, resume],
  is: {state: unknown, reason: resume could not be tried}}
- {agent: relayed, setup: {through: acpx@0.19.1}, ask: [resume_plan],
  is: {way: load, set_again: [mode, model], unverified: [mode, model]}}
- {agent: relayed, setup: {through: "fake:relay"}, ask: [supports, images],
  is: {state: unknown, reason: come from a fake}}
- {agent: relayed, setup: {through: "fake:relay"}, trust: {allow_fakes: true},
  ask: [supports, images], is: "yes"}
- {agent: only-relayed, ask: [supports, images],
  is: {state: unknown, reason: "only through a gateway; name it with `through`: acpx@0.19.1"}}
- {agent: only-relayed, ask: [setups], is: {setups: []}}
- agent: only-relayed
  ask: [setups]
  options: {through: acpx}
  is:
    setups:
      - {surface: acp, profile: default, model: scripted, platform: linux-x86_64, root: null,
        version: 1.0.0, engine: null, through: acpx@0.19.1}
- {agent: codex, setup: {through: acpx}, ask: [supports, images],
  is: {state: unknown, reason: nor through any other gateway}}
- {from: store, agent: relayed, ask: [supports, images], is: "yes"}
- {from: store, agent: relayed, setup: {through: acpx@0.19.1}, ask: [supports, images], is: "no"}
- {from: store, agent: relayed, setup: {through: acpx@0.19.1}, ask: [supports, fork_history],
  is: {state: unknown, applies: true, reason: not offered through the gateway}}
- {from: store, agent: relayed, setup: {through: acpx@0.19.1, version: 1.1.0, infer: true},
  ask: [supports, fork_history], is: {state: unknown, reason: not offered through the gateway}}
- {from: store, agent: walked, setup: {through: gw@0.2.0}, ask: [supports, images], is: "yes"}
- {from: store, agent: walked, setup: {through: gw@0.3.0}, ask: [supports, images], is: "no"}
- {from: store, agent: walked, setup: {through: gw}, ask: [supports, images], is: unknown}
- {from: store, agent: walked, setup: {through: gw@0.1.0, version: 1.0.0, infer: true},
  ask: [supports, images], is: unknown}
- {from: store, agent: walked, setup: {through: gw@0.3.0, version: 1.0.0, infer: true},
  ask: [supports, interrupt], is: unknown}
- {from: store, agent: walked, setup: {through: gw, version: 1.0.0}, ask: [supports, interrupt],
  is: unknown}
- {from: store, agent: long-relayed, setup: {version: 1.0.0}, ask: [supports, images], is: "yes"}
- {from: store, agent: long-relayed, setup: {version: 1.0.0, through: acpx},
  ask: [supports, images], is: {state: unknown, reason: stale}}
