"""The rows about a turn that is forked from, cancelled, added to, or failed by the provider."""

from capdrill.truth.rows.row import choice, topic

_TURNS = "Turns"

FORKS_AND_CANCELS = topic(
    _TURNS,
    choice(
        "fork.mode",
        "Does a fork have its parent's permission mode, whichever that is?",
        {"kept": "A fork has its parent's permission mode."},
        {"reset": "A fork does not have its parent's permission mode."},
        hazards=["reset"],
        is_grave=True,
    ),
    choice(
        "fork.model",
        "Does a fork have its parent's chosen model?",
        {"kept": "A fork has its parent's chosen model."},
        {"reset": "A fork does not have its parent's chosen model."},
    ),
    choice(
        "interrupt.ending",
        "How does a turn end after a cancel, while the model keeps streaming?",
        {"cancelled": "The turn stops, and is reported as cancelled."},
        {"mislabelled": "The turn stops, but is not reported as cancelled."},
        {"ignored": "A turn goes on after it was cancelled."},
        hazards=["ignored"],
    ),
    choice(
        "interrupt.early",
        "Does a cancel stop a turn if it comes straight after the prompt?",
        {"cancelled": "A cancel straight after the prompt stops the turn."},
        {"ignored": "A cancel straight after the prompt is ignored, so it must be sent again."},
        hazards=["ignored"],
        qualifies="interrupt",
        titles=["early cancel", "immediate cancel", "cancel before first token"],
    ),
    choice(
        "interrupt.after",
        "Does the next prompt work after a cancel in a reply, in a command and at a question?",
        {"works": "After a cancel, the session takes its next prompt."},
        {"repeats": "After a cancel, the next prompt runs the cancelled one again."},
        {"broken": "After a cancel, the next prompt fails, so the agent must be restarted."},
        hazards=["repeats", "broken"],
        qualifies="interrupt",
        titles=["prompt after cancel", "continue after cancel", "usable after cancel"],
    ),
    choice(
        "interrupt.tool",
        "Does a cancel stop a command that the turn is waiting for?",
        {"stopped": "A cancelled command is stopped."},
        {"survives": "A cancelled command goes on running."},
        hazards=["survives"],
        qualifies="interrupt",
        losses=["survives"],
    ),
    choice(
        "second_prompt",
        "What becomes of a prompt that is sent during a reply?",
        {
            "injected": "A prompt that is sent during a turn joins that turn.",
            "queued": "A prompt that is sent during a turn waits for the next one.",
        },
        {"refused": "A prompt that is sent during a turn is refused with an error."},
        {
            "replaces": "A prompt that is sent during a turn ends that turn, and takes its place.",
            "lost": "A prompt that is sent during a turn never reaches the model.",
            "doubled": "A prompt that is sent during a turn reaches the model twice.",
        },
        hazards=["doubled"],
    ),
    choice(
        "steering.cancel",
        "Does input that was accepted during a reply survive a cancel of that turn?",
        {"kept": "Input that was accepted before a cancel still reaches the model."},
        {"lost": "Input that was accepted before a cancel never reaches the model."},
    ),
)

FAILURES = topic(
    _TURNS,
    choice(
        "provider_error",
        "Does the client learn that the provider refused a turn with HTTP 400?",
        {"reported": "When the model's provider fails, the client gets an error."},
        {"hidden": "When the model's provider fails, the client gets no error."},
        hazards=["hidden"],
        titles=["error events", "error reporting"],
    ),
    choice(
        "provider_error.exit",
        "What is the exit status of a headless run whose turn failed with HTTP 400?",
        {"nonzero": "A headless run whose turn failed exits with a status other than 0."},
        {"zero": "A headless run exits with 0 although its turn failed."},
        hazards=["zero"],
    ),
    choice(
        "provider_retry",
        "What becomes of a turn whose request gets one HTTP 429?",
        {"recovered": "The request is tried again, and the turn succeeds."},
        {"failed": "The turn ends without a reply."},
        {"hangs": "The turn never ends."},
        titles=["retry", "retries", "auto retry", "automatic retry", "retry on 429"],
    ),
    choice(
        "output_limit",
        "What becomes of a turn when one reply is cut off at the model's output limit?",
        {"continued": "After a reply that was cut off, the agent asks the model again."},
        {"reported": "The client is told that a reply was cut off, in a field or by an error."},
        {"hidden": "A reply that was cut off at the output limit passes for a whole one."},
        hazards=["hidden"],
        yes=["continued", "reported"],
        titles=["max tokens handling", "truncation handling", "output limit handling"],
    ),
)
