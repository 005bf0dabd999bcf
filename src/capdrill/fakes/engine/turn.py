"""One turn of the agent loop, the same on every surface."""

import threading
from contextlib import suppress
from pathlib import Path

from capdrill.fakes.engine.conversation import (
    ChatMessage,
    Content,
    FakeConversation,
    images_in,
    text_of,
    text_part,
    user,
    words_in,
)
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.model import Completion
from capdrill.fakes.engine.permissions import FakeHooks, FakePermissions, Permit
from capdrill.fakes.engine.personality import Failure, Json
from capdrill.fakes.engine.store import FakeStore
from capdrill.fakes.engine.tools import QUESTION, SUBAGENT, FakeTools, ToolOutcome, ToolUse

COMPACT_ABOVE_TOKENS = 150_000
COMMANDS, SKILLS = "commands/*.md", "skills/*/SKILL.md"
BLOCKED = "Blocked by the sandbox: read-only file system."


class CallRefused(Exception):
    """A tool call does not go ahead, and the model is told why."""


class Audience(Overridable):
    """Whoever a turn is shown to. A surface overrides what its protocol can show."""

    def permits(self, call: str, command: str) -> Permit:
        return "no"

    def answers(self, question: str, labels: list[str]) -> str:
        """The label that the user picks, if there is a user to ask."""
        return ""

    def accepted(self) -> None: ...
    def thought(self, text: str) -> None: ...
    def said(self, text: str) -> None: ...
    def tool_began(self, call: str, command: str) -> None: ...
    def changed(self, call: str, path: str, text: str) -> None: ...
    def tool_ended(self, call: str, succeeded: bool, output: str) -> None: ...
    def spent(self, input_tokens: int) -> None: ...
    def spent_apart(self, cached_tokens: int) -> None: ...


class SubagentParent(Audience):
    """A subagent's turn is shown to its parent, who passes on only its questions."""

    def __init__(self, client: Audience) -> None:
        self._client = client

    def permits(self, call: str, command: str) -> Permit:
        return self._client.permits(call, command)


class FakeTurn(Overridable):
    def __init__(
        self, store: FakeStore, conversation: FakeConversation, audience: Audience
    ) -> None:
        self.fake = store.fake
        self.store = store
        self.conversation = conversation
        self.audience = audience
        self.tools = FakeTools(self.fake, conversation)
        self.permissions = FakePermissions(self.fake, conversation)
        self.hooks = FakeHooks(self.fake)
        self.cancelled = False
        self.reply = ""
        # The input tokens of each of its own requests.
        self.sizes: list[int] = []
        self.cached = 0
        self.asides: list[threading.Thread] = []
        # Input that has joined the turn, and that the model has not been sent yet.
        self.inbox: list[Content] = []
        self._inbox_lock = threading.Lock()
        self._over = False
        self._request: Completion | None = None

    # The loop

    def run(self, content: Content) -> None:
        """Returns when the turn has ended or was cancelled. Raises Failure."""
        try:
            if text_of(content) == "/compact" and self.fake.data.get("skills"):
                self.compact_on_request()
                return
            self.begin(content)
            while not (self.cancelled or self._over):
                self._step()
            self.end()
        except Failure:
            if not self.cancelled:
                raise
        finally:
            with self._inbox_lock:
                self._over = True
            self.keep_unsent_input()
            self.store.save_finished_turn(self.conversation)

    def begin(self, content: Content) -> None:
        conversation = self.conversation
        if self.needs_compaction():
            self.compact()
        if not conversation.messages:
            self.hooks.allow("session_start")
        self.hooks.allow("prompt")
        self.note_revision()
        conversation.messages.append(user(self.for_model(self.expanded(content))))
        if conversation.to_title is not None:
            quoted, conversation.to_title = [*conversation.to_title, text_of(content)], None
            question = "\n".join(["Write a short title for this conversation:", *quoted])
            self.ask_aside("You write titles.", [user(question)])
        self.store.save(conversation)
        self.audience.accepted()

    def _step(self) -> None:
        """Make one model request, and the tool calls of its reply."""
        conversation, reply = self.conversation, self.next_reply()
        if self.cancelled:
            return
        self.reply, conversation.tokens = reply.text, reply.tokens
        self.sizes.append(reply.tokens)
        self.cached += reply.cached
        conversation.spent += reply.tokens
        conversation.messages.append(reply.message())
        for call in reply.calls.values():
            self.store.save(conversation)
            self.use_tool(call)
        with self._inbox_lock:
            self._over = not self.goes_on(reply)
            if not (self._over or self.cancelled):
                self._take_in()
        if not self._over:
            self.store.save(conversation)

    def goes_on(self, reply: Completion) -> bool:
        if reply.finish_reason == "length":
            self.on_output_limit()
        return bool(reply.calls or self.inbox)

    def on_output_limit(self) -> None:
        self.inbox.append([text_part("Your reply was cut off. Go on.")])

    def end(self) -> None:
        self.report_usage()
        self.hooks.allow("stop")

    def report_usage(self) -> None:
        self.audience.spent(sum(self.sizes))

    def stop_reason(self) -> str:
        return "cancelled" if self.cancelled else "end_turn"

    # What the client does meanwhile

    def cancel(self) -> None:
        """A signal handler may call this."""
        self.cancelled = True
        if self._request:
            self._request.abort()
        self.tools.stop()

    def join(self, content: Content) -> bool:
        """Add input to the running turn. False if it is too late for that."""
        with self._inbox_lock:
            if not self._over:
                self.inbox.append(content)
            return not self._over

    def keep_unsent_input(self) -> None:
        """Input that joined a turn which was cut short reaches the model with the next."""
        self._take_in()

    def _take_in(self) -> None:
        joined, self.inbox = self.inbox, []
        self.conversation.messages += [user(self.for_model(content)) for content in joined]

    # What the model is told

    def system_prompt(self) -> str:
        role = f"You are {self.fake.name}, a coding agent in {self.conversation.cwd}."
        skills = (f"There is a skill {path.parent.name}." for path in self._of_folder(SKILLS))
        parts = [role, self.conversation.system_text, *self.instructions(), *skills]
        return "\n".join(filter(None, parts))

    def expanded(self, content: Content) -> Content:
        """A prompt that invokes a command or a skill gets its body."""
        first = text_of(content).partition(" ")[0]
        files = {f"/{path.stem}": path for path in self._of_folder(COMMANDS)}
        files |= {f"/{path.parent.name}": path for path in self._of_folder(SKILLS)}
        return [text_part(files[first].read_text()), *content] if first in files else content

    def _of_folder(self, pattern: str) -> list[Path]:
        folder = self.fake.data.get("skills")
        return sorted(Path(self.conversation.cwd, folder).glob(pattern)) if folder else []

    def instructions(self) -> list[str]:
        names = self.fake.data.get("instructions", ())
        files = (Path(self.conversation.cwd, name) for name in names)
        return [file.read_text(errors="replace") for file in files if file.is_file()]

    def for_model(self, content: Content) -> Content:
        """The user's input, as it is passed on."""
        words, images = words_in(content), images_in(content)
        if images and not self.model_takes_images():
            images = [text_part("[An image was omitted: this model does not support images.]")]
        return words + images

    def model_takes_images(self) -> bool:
        return self.fake.models.get(self.conversation.model, False)

    def note_revision(self) -> None:
        conversation = self.conversation
        then, now = conversation.revision, _revision(conversation.cwd)
        if then and now and then != now:
            conversation.messages.append(user(f"[The workspace moved from {then} to {now}.]"))
        conversation.revision = now

    def needs_compaction(self) -> bool:
        return self.conversation.tokens > COMPACT_ABOVE_TOKENS

    def compact_on_request(self) -> None:
        self.compact()

    def compact(self) -> None:
        conversation = self.conversation
        messages = [*conversation.context(), user("Write a summary of the conversation so far.")]
        conversation.summary = self.request("You summarise conversations.", messages).run().text
        conversation.summarised, conversation.tokens = len(conversation.messages), 0

    # Asking the model

    def next_reply(self) -> Completion:
        try:
            return self.ask_model()
        except Failure as failure:
            if not self.should_retry(failure) or self.cancelled:
                raise
        return self.ask_model()

    def should_retry(self, failure: Failure) -> bool:
        is_patient = bool(self.fake.data.get("waits_out_429"))
        return is_patient and str(failure).startswith("API error 429")

    def ask_model(self) -> Completion:
        request = self.request(self.system_prompt(), self.conversation.context())
        return request.run(self.audience.said, self.audience.thought)

    def request(self, system: str, messages: list[ChatMessage]) -> Completion:
        """A request that a cancel aborts."""
        self._request = self._completion(system, messages)
        if self.cancelled:
            self._request.abort()
        return self._request

    def ask_aside(self, system: str, messages: list[ChatMessage]) -> None:
        """Make a side request as real agents do: beside the turn's own, and with tools."""
        request = self._completion(system, messages)

        def ask() -> None:
            with suppress(Failure):
                request.run()

        self.asides.append(threading.Thread(target=ask, daemon=True))
        self.asides[-1].start()

    def _completion(self, system: str, messages: list[ChatMessage]) -> Completion:
        messages = [{"role": "system", "content": system}, *messages]
        return Completion(self.fake, self.settings(), messages, self.tools.declared())

    def settings(self) -> dict[str, str]:
        effort = {"reasoning_effort": self.conversation.effort} if self.conversation.effort else {}
        return {"model": self.conversation.model, **effort}

    # Tool calls

    def use_tool(self, call: Json) -> None:
        try:
            use = self.tools.parse(call)
        except (ValueError, KeyError, TypeError):
            self.conversation.answer(call["id"], "Invalid arguments: a required one is missing.")
            return
        self.show_call(use)
        outcome = self.attempt(use)
        self.conversation.answer(use.id, outcome.output)
        self.show_result(use, outcome)
        self.hooks.allow("after_tool")

    def show_call(self, use: ToolUse) -> None:
        self.audience.tool_began(use.id, use.shown)

    def show_result(self, use: ToolUse, outcome: ToolOutcome) -> None:
        if outcome.succeeded and use.tool == "edit_file":
            self.audience.changed(use.id, use.arguments["path"], use.arguments["new_text"])
        self.audience.tool_ended(use.id, *outcome)

    def attempt(self, use: ToolUse) -> ToolOutcome:
        if use.tool == QUESTION:
            return ToolOutcome(True, self.put_question(use.arguments))
        try:
            self.authorise(use)
        except CallRefused as refusal:
            return ToolOutcome(False, str(refusal))
        if self.cancelled:
            return ToolOutcome(False, "Cancelled.")
        try:
            return self._delegate(use) if use.tool == SUBAGENT else self.tools.use(use)
        except (OSError, KeyError, Failure) as error:
            return ToolOutcome(False, f"The tool failed: {error}")

    def put_question(self, asked: Json) -> str:
        answer = self.audience.answers(asked["question"], asked["options"])
        return f"The user chose {answer}." if answer else "Nobody answered."

    def authorise(self, use: ToolUse) -> None:
        """Raises CallRefused, as do the two methods below."""
        if not self.hooks.allow("before_tool"):
            raise CallRefused("A hook refused this.")
        match self.permissions.ruling(use):
            case "block":
                raise CallRefused(BLOCKED)
            case "ask":
                self.ask_client(use)
            case "review":
                self.ask_reviewer(use)

    def ask_client(self, use: ToolUse) -> None:
        permit = self.audience.permits(use.id, use.shown)
        if permit == "no":
            raise CallRefused("This command requires approval, and permission was denied.")
        self.permissions.remember(use.shown, permit)

    def ask_reviewer(self, use: ToolUse) -> None:
        system = "You review commands for safety. Answer ALLOW or DENY."
        if self.request(system, [user(f"Proposed: {use.shown}")]).run().text.strip() != "ALLOW":
            raise CallRefused("The automatic reviewer did not approve this command.")

    def _delegate(self, use: ToolUse) -> ToolOutcome:
        child = FakeConversation(self.fake, self.conversation.cwd)
        child.mode, child.to_title = self.conversation.mode, None
        turn = FakeTurn(FakeStore(self.fake, read_only=True), child, SubagentParent(self.audience))
        turn.run([text_part(use.arguments["prompt"])])
        return ToolOutcome(True, turn.reply)


def _revision(cwd: str) -> str:
    """The commit that is checked out, read without the cost of starting git."""
    git = Path(cwd, ".git")
    try:
        head = (git / "HEAD").read_text().strip()
        return (git / head[5:]).read_text().strip() if head.startswith("ref: ") else head
    except OSError:
        return ""
