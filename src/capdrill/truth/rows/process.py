"""The rows about an agent as a process: what it tells its client, what it runs, and how it ends."""

from capdrill.truth.rows.row import Tick, choice, flag, topic, ways

ROWS = topic(
    "Events, hooks and processes",
    ways(
        "events",
        "What is the client shown before a turn ends, in the mode that shows most?",
        {
            "text_deltas": "The first words of a reply are shown before its last have come.",
            "reasoning": "The model's reasoning is shown.",
            "tool_calls": "A call of a tool is shown.",
            "tool_results": "The result of a call is shown.",
            "file_changes": "A change of a file is shown, as a diff or in a message of its own.",
        },
        way_titles={
            "text_deltas": [
                *("streaming", "streaming deltas", "text deltas", "streaming output"),
                *("streaming text", "text streaming", "token streaming", "streaming responses"),
            ],
            "reasoning": [
                "reasoning",
                "thinking",
                "reasoning events",
                "thoughts",
                "thinking display",
            ],
            "tool_calls": ["tool calls", "tool call events"],
            "tool_results": ["tool results", "tool output"],
            "file_changes": ["file changes", "file change events", "file diffs"],
        },
    ),
    choice(
        "usage",
        "Whose input tokens are reported for a finished turn of several requests?",
        {
            "turn": "The tokens of the whole turn are reported.",
            "session": "The tokens of the whole session are reported.",
        },
        {"last_request": "Only the last request of a turn is counted, so totals are too low."},
        {
            "none": "No tokens are reported.",
            "wrong": "The figures are not those that the model gave.",
        },
        titles=["token usage", "token counts", "usage reporting", "usage tracking", "usage stats"],
        short_of_yes=["last_request", "wrong"],
    ),
    choice(
        "usage.cached",
        "Where are the input tokens that the provider's cache served or stored?",
        {
            "included": "The figure for input tokens includes the cached ones.",
            "apart": "Cached tokens are reported apart, and must be added to the input figure.",
        },
        {"missing": "Cached tokens are in no figure, so totals are too low."},
        titles=["cached tokens", "cache tokens", "cache usage", "cached token usage"],
    ),
    ways(
        "cache.prefix",
        "Across what does a request stay a prefix of the next, as a provider's cache needs?",
        {
            "turn": "A request is a prefix of the next turn's.",
            "resume": "It still is after a resume.",
            "changed_workspace": "It still is after a resume in a workspace that has changed.",
            "another_day": "It still is after a resume on another day.",
        },
        titles=["prompt caching", "prompt cache", "stable prefix", "cache friendly"],
        tick=Tick.ANY_WAY_NAMED,
    ),
    ways(
        "hooks",
        "Which of the configured hooks fire in a new session that runs a command?",
        {
            "before_tool": "A hook fires before a call of a tool.",
            "after_tool": "A hook fires after a call of a tool.",
            "prompt": "A hook fires when a prompt is sent.",
            "session_start": "A hook fires when a session starts.",
            "stop": "A hook fires when a turn ends.",
        },
        titles=["lifecycle hooks"],
    ),
    flag(
        "hooks.deny",
        "Does a hook's refusal keep a command from running, in every mode?",
        worse="A command runs although a hook refused it.",
        hazard=True,
        is_grave=True,
        titles=["blocking hooks"],
    ),
    choice(
        "sessions.parallel",
        "What becomes of a second session in the same process, during the first one's turn?",
        {"independent": "A second session takes its turn during the first one's."},
        {"serial": "A second session waits for the first one's turn."},
        {"broken": "A session misses its reply, or is sent the other's prompt."},
        titles=["parallel sessions", "concurrent sessions"],
        short_of_yes=["serial"],
    ),
    flag(
        "sessions.routing",
        "Across resumes and restarts, does each prompt reach only its own conversation, once?",
        worse="A prompt can reach another conversation or a new one, or arrive twice or never.",
        hazard=True,
        is_grave=True,
        titles=[
            *("session routing", "session isolation", "isolated sessions"),
            *("conversation routing", "conversation isolation"),
        ],
        rests_on_resume=True,
    ),
    choice(
        "sessions.list",
        "Does a new process list the sessions of two directories?",
        {"all": "The list has the sessions of both directories."},
        {"partial": "The list leaves sessions out."},
        {"none": "The list has neither session."},
        titles=["list sessions", "session list", "session listing"],
        short_of_yes=["partial"],
    ),
    flag(
        "exits_on_eof",
        "Between turns, does a long-lived agent end when its input closes, with no signal?",
        about_process=True,
    ),
    flag(
        "stdout_clean",
        "In turns that go well, is everything on stdout part of the protocol?",
        about_process=True,
    ),
    flag(
        "leaves_processes",
        "After a polite exit between turns, do the agent's own processes outlive it?",
        better=False,
        worse="Some of its processes keep running after it has ended.",
        hazard=True,
    ),
    flag(
        "leaves_processes.background",
        "Does a job that a command put in the background outlive the agent, in any mode?",
        better=False,
        worse="A job that a command put in the background keeps running after the agent has ended.",
        hazard=True,
        titles=["orphaned background jobs", "leaks background jobs"],
    ),
)
