"""A resume pastes the history into a prompt, so the model no longer sees its words as its own."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {
    "resume": ["replay"],
    "vendor_id": [],
    "fork_history": ["replay"],
    "resume.state_in": "n/a",
    "restore.compaction": "lost",
    "cache.prefix": ["turn"],
}


class ResumesByReplay(FakeStore):
    def restore(self, conversation, cwd):
        restored = super().restore(conversation, cwd)
        restored.summary = "\n".join(f"{role}: {text}" for role, text in restored.transcript())
        restored.summarised = len(restored.messages)
        return restored
