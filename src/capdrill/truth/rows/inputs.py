"""The rows about what reaches the model: pictures, tools, files, prompts and its own name."""

from capdrill.truth.rows.row import Tick, choice, flag, topic, ways

_INPUTS = "What reaches the model"

PICTURES = topic(
    _INPUTS,
    flag(
        "images.with_uri",
        "Do a picture's bytes arrive when its block also has a uri?",
        worse="A picture that also has a uri does not reach the model.",
    ),
    choice(
        "images.unknown_model",
        "What becomes of a picture for a model that the agent does not know?",
        {"delivered": "The picture reaches the model."},
        {"noted": "The model is only told that there was a picture, or the client gets an error."},
        {"dropped": "The picture is left out without a word."},
    ),
)

_MCP_TITLES = ("mcp", "mcp tools", "mcp servers", "mcp client", "mcp transports")


def _mcp_titles(*transports: str) -> list[str]:
    return [
        title
        for mcp in _MCP_TITLES
        for transport in transports
        for title in (f"{mcp} {transport}", f"{mcp} over {transport}", f"{transport} {mcp}")
    ]


MCP = topic(
    _INPUTS,
    ways(
        "mcp",
        "By which transports is an MCP server of the client's called?",
        {
            "stdio": "A server that the agent starts as a command is called.",
            "http": "A server on streamable HTTP is called.",
        },
        titles=[*_MCP_TITLES, "model context protocol"],
        way_titles={"stdio": _mcp_titles("stdio"), "http": _mcp_titles("http", "streamable http")},
        tick=Tick.ANY_WAY_NAMED,
        undrilled=r"(?i)sse|ws|websockets?",
        advertised=["stdio", "http"],
    ),
)

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")

PROMPTS = topic(
    _INPUTS,
    ways(
        "instructions",
        "Which instruction files at the top of the workspace reach the model?",
        {file: f"The text of {file} reaches the model." for file in _INSTRUCTIONS},
        titles=["instruction file", "instructions file", "project instructions"],
        way_titles={file: [file] for file in _INSTRUCTIONS},
        other_ways="it reads none of the files that are tried, but may read another",
        undrilled=r"[\w./~-]*\.[a-z][\w/-]*",
    ),
    flag(
        "resources",
        "Does the content of an attached text file reach the model?",
        worse="The text of an attached file does not reach the model.",
        titles=["file attachments", "embedded context", "embedded resources"],
    ),
    ways(
        "prompt.intact",
        "Which prompts reach the model unchanged?",
        {
            "large": "A prompt of 256 KB reaches the model unchanged.",
            "unicode": "A prompt with awkward characters reaches the model unchanged.",
        },
        # That one of them does is no reason to send the other.
        tick=Tick.EVERY_WAY,
    ),
    choice(
        "model_choice",
        "Does a turn's request name the model that the client chose?",
        {"honoured": "A turn goes to the model that the client chose."},
        {"ignored": "A turn does not go to the model that the client chose."},
        hazards=["ignored"],
        titles=[
            *("model selection", "model switching", "model override"),
            *("select model", "set model", "switch model"),
        ],
    ),
    choice(
        "effort",
        "Does a turn's request have the reasoning effort that the client chose?",
        {"honoured": "The model is asked for the reasoning effort that the client chose."},
        {"ignored": "The model is not asked for the reasoning effort that the client chose."},
        hazards=["ignored"],
        titles=["reasoning effort", "thinking level", "thought level", "effort level"],
    ),
    ways(
        "system_prompt",
        "Where does text that the client appends to the system prompt reach the model?",
        {
            "new": "It reaches the model in a new session.",
            "resume": "It is still there, once, after a resume that does not give it again.",
            "changed_on_resume": "Other text that is given at a resume reaches the model.",
        },
        titles=["append system prompt", "custom system prompt", "system prompt injection"],
        other_ways="it takes no text by the usual fields, but may have a call of its own",
    ),
    choice(
        "questions",
        "What becomes of a question that the model puts to the user, in a mode that allows it?",
        {"answered": "The user's answer reaches the model."},
        {"none": "The model has no tool for a question."},
        {"unanswered": "The model can ask a question, but gets no answer from the user."},
        {"hangs": "A turn in which the model asks a question never ends."},
        titles=["ask user", "user questions", "ask user question", "clarifying questions"],
    ),
    ways(
        "slash_commands",
        "Which of the workspace's commands and skills reach the model when a client invokes them?",
        {
            "command": "The body of a command reaches the model.",
            "skill": "The body of a skill reaches the model.",
        },
        # "Skills" alone may mean those that the model loads by itself.
        way_titles={
            "command": ["custom commands", "custom slash commands"],
            "skill": ["skill invocation", "invoke skills", "skill commands"],
        },
        other_ways="it takes none from the folders that are tried, but may have others",
    ),
)
