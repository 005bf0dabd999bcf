"""The rows that a gateway asks about first. They are drilled first, and lead every table."""

from capdrill.truth.rows.row import choice, flag, grid, topic, ways

ROWS = topic(
    "Headline rows",
    ways(
        "resume",
        "After a polite exit, how does a new process get the conversation back?",
        {
            "load": "ACP's `session/load` brings the conversation back.",
            "resume": "The protocol's call to resume brings the conversation back.",
            "native": "The vendor's own command line brings the conversation back.",
            "replay": "The history is only pasted into a prompt, which is no resume.",
        },
        short_of_yes=["replay"],
        interchangeable=True,
        rests_on_resume=True,
        titles=[
            *("resume", "resumption", "resumable", "resuming"),
            *("session continuity", "session continuation", "session restore"),
            *("continue session", "restore session"),
        ],
        way_titles={"load": ["load session", "session load", "session loading"]},
        advertised=["load", "resume"],
    ),
    ways(
        "fork_history",
        "Between turns, how does a clone get its parent's history?",
        {
            "fork": "The agent's own fork has the history.",
            "rebuild": "A session that is resumed from a copy of the home has the history.",
            "replay": "The history reaches the model as the text of a prompt.",
        },
        interchangeable=True,
        rests_on_resume=True,
        way_titles={"fork": ["fork", "forking"]},
        advertised=["fork"],
    ),
    flag(
        "interrupt",
        "Does a cancel in the middle of a reply end the turn, with nothing in the reply acted on?",
        worse="A cancel does not stop the turn.",
        titles=[
            *("cancel", "cancellation", "cancelation", "abort"),
            *("interrupt", "interruption", "interruptible"),
        ],
    ),
    ways(
        "steering",
        "How does input that is sent during a reply join the running turn?",
        {
            "prompt": "A second prompt joins the running turn.",
            "extension": "Input that is sent by the steering call joins the running turn.",
        },
        interchangeable=True,
        titles=["steer", "steering", "mid-turn input"],
        advertised=["extension"],
    ),
    flag(
        "images",
        "Does a PNG picture in a prompt reach a model that is configured for vision?",
        worse="A picture does not reach the model.",
        titles=[
            *("image", "image input", "input image", "image attachment", "image upload"),
            *("vision", "vision input", "multimodal input"),
        ],
    ),
    choice(
        "compaction",
        "Does the agent compact a full context by itself?",
        {"own": "It compacts the context by itself."},
        {"none": "It does not compact the context."},
        titles=["compaction", "auto compact", "context compaction"],
    ),
    ways(
        "vendor_id",
        "Where is an id that the CLI resumes?",
        {
            "session_id": "The vendor's CLI resumes the session's own id.",
            "meta": "The vendor's CLI resumes an id in the metadata of the session.",
            "stop_result": "The vendor's CLI resumes an id in the result of a turn.",
        },
        interchangeable=True,
        rests_on_resume=True,
        aliases=["native_session"],
    ),
    grid(
        "auto_run",
        "What happens to each command in each mode when the client denies everything?",
        tries="command",
        read_with="initial_mode",
        aliases=["runs_unasked"],
    ),
)
