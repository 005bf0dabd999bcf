"""One turn of the agent loop, the same on every surface."""

import json
import threading
import time
from contextlib import suppress

from capdrill.fakes.engine import briefing, hooks, permissions, shell, tools
from capdrill.fakes.engine.audience import Audience
from capdrill.fakes.engine.conversation import (
    Content,
    Conversation,
    Message,
    text_of,
    text_part,
    user,
)
from capdrill.fakes.engine.model import Completion
from capdrill.fakes.engine.personality import Failure, Json, Personality
from capdrill.fakes.engine.store import Store
from capdrill.fakes.engine.subagent import Parent

COMPACT_ABOVE_TOKENS = 150_000
MOST_FAILED_REVIEWS = 5
SLOW_SECONDS = 0.4
BLOCKED = "Blocked by the sandbox: read-only file system."


class Turn:
    # Of all the turns in this process.
    failed_reviews = 0

    def __init__(
        self, fake: Personality, store: Store, conversation: Conversation, audience: Audience
    ) -> None:
        self._fake = fake
        self._store = store
        self._conversation = conversation
        self._audience = audience
        self._request: Completion | None = None
        self._command: shell.Command | None = None
        self._inbox: list[Content] = []
        self._inbox_lock = threading.Lock()
        self._over = False
        self._waits_for_tool = fake.has("input-waits-for-tool")
        self.cancelled = False
        self.reply = ""
        # The input tokens of each of its own requests.
        self._sizes: list[int] = []
        self.asides: list[threading.Thread] = []

    def run(self, content: Content) -> None:
        """Returns when the turn has ended or was cancelled. Raises Failure."""
        try:
            self._begin(content)
            while not self.cancelled and self._step():
                pass
            self._report_usage()
            hooks.allow(self._fake, "stop")
            if self._fake.has("suggests-next-prompt") and not self.cancelled:
                question = user("Suggest what the user might type next.")
                self._ask_aside(self._system(), [*self._conversation.context(), question])
        except Failure:
            if not (self.cancelled or self._fake.has("hides-provider-errors")):
                raise
        finally:
            with self._inbox_lock:
                self._over = True
            if not (self._waits_for_tool or self._fake.has("cancel-drops-steering")):
                self._take_in()
            self._store.save_finished_turn(self._conversation)

    def cancel(self) -> None:
        """Takes no lock, so that a signal handler may call it."""
        self.cancelled = True
        if self._request:
            self._request.abort()
        if self._command and not self._fake.has("tool-survives-cancel"):
            self._command.stop()

    def join(self, content: Content) -> bool:
        """Add input to the running turn. False if it is too late for that."""
        with self._inbox_lock:
            if not self._over:
                self._inbox.append(content)
            return not self._over

    def passed_over(self, content: Content) -> bool:
        """Whether input that joined the turn still needs one of its own."""
        return self._waits_for_tool and any(each is content for each in self._inbox)

    def _begin(self, content: Content) -> None:
        fake, conversation = self._fake, self._conversation
        while fake.has("hang") and not self.cancelled:
            time.sleep(0.05)
        if fake.has("demands-login"):
            raise Failure("Authentication required. Please log in.")
        if fake.has("turn-fails") or fake.has("error-exit-0"):
            raise Failure("API error 500: the provider failed")
        if fake.has("reruns-tool") or fake.has("resume-approves"):
            for call in conversation.open_calls():
                self._use_tool(call, approved=fake.has("resume-approves"))
        watches_usage = not (fake.has("never-compacts") or fake.has("compacts-when-refused-twice"))
        if conversation.tokens > COMPACT_ABOVE_TOKENS and watches_usage:
            self._compact()
        if not conversation.messages:
            hooks.allow(fake, "session_start")
        hooks.allow(fake, "prompt")
        self._note_revision()
        conversation.messages.append(user(self._for_model(content)))
        if conversation.to_title is not None:
            quoted, conversation.to_title = [*conversation.to_title, text_of(content)], None
            question = "\n".join(["Write a short title for this conversation:", *quoted])
            self._ask_aside("You write titles.", [user(question)])
        self._store.save(conversation)
        self._audience.accepted()

    def _step(self) -> bool:
        """One model request and its tool calls. True if the model must be asked again."""
        conversation = self._conversation
        try:
            reply = self._ask(self._system(), conversation.context(), shown=True)
        except Failure as failure:
            patient = self._fake.data.get("waits_out_429") and not self._fake.has("never-retries")
            limited = patient and str(failure).startswith("API error 429")
            while limited and self._fake.has("retry-hangs") and not self.cancelled:
                time.sleep(0.5)
            reacts = self._fake.has("compacts-when-refused-twice") and "length" in str(failure)
            if self.cancelled or not (limited or reacts or self._fake.has("retries")):
                raise
            reply = self._ask_again(or_compact=reacts)
        if self.cancelled:
            return False
        self.reply, conversation.tokens = reply.text, reply.tokens
        self._sizes.append(reply.tokens)
        conversation.spent += reply.tokens
        conversation.messages.append(reply.message())
        for call in reply.calls.values():
            self._store.save(conversation)
            self._use_tool(call)
        with self._inbox_lock:
            joins = self._inbox and not self._waits_for_tool
            self._over = not (reply.calls or joins or self._fake.has("loops"))
            if not (self._over or self.cancelled):
                self._take_in()
        if not self._over:
            self._store.save(conversation)
        return not self._over

    def _ask_again(self, or_compact: bool) -> Completion:
        conversation = self._conversation
        try:
            return self._ask(self._system(), conversation.context(), shown=True)
        except Failure:
            if not or_compact:
                raise
        prompt = conversation.messages.pop()
        self._compact()
        conversation.messages.append(prompt)
        return self._ask_again(or_compact=False)

    def _report_usage(self) -> None:
        by_defect = {
            "usage-of-last-request": sum(self._sizes[-1:]),
            "usage-of-session": self._conversation.spent,
            "usage-doubled": 2 * sum(self._sizes),
        }
        if not self._fake.has("no-usage"):
            faulty = (tokens for defect, tokens in by_defect.items() if self._fake.has(defect))
            self._audience.spent(next(faulty, sum(self._sizes)))

    def _take_in(self) -> None:
        joined, self._inbox = self._inbox, []
        self._conversation.messages += [user(self._for_model(content)) for content in joined]

    def _system(self) -> str:
        return briefing.system_prompt(self._fake, self._store, self._conversation)

    def _for_model(self, content: Content) -> Content:
        return briefing.for_model(self._fake, self._conversation.model, content)

    def _ask_aside(self, system: str, messages: list[Message]) -> None:
        """A side request as real agents make it: beside the turn's own, and with tools."""
        request = Completion(self._fake, self._conversation, system, messages)

        def ask() -> None:
            with suppress(Failure):
                request.run()

        self.asides.append(threading.Thread(target=ask, daemon=True))
        self.asides[-1].start()

    def _ask(self, system: str, messages: list[Message], shown: bool = False) -> Completion:
        if self._fake.has("slow"):
            time.sleep(SLOW_SECONDS)
        self._request = request = Completion(self._fake, self._conversation, system, messages)
        if self.cancelled:
            request.abort()
        if shown and not self._fake.has("shows-only-the-end"):
            return request.run(self._audience.said, self._audience.thought)
        request.run()
        if shown:
            self._audience.said(request.text)
        return request

    def _use_tool(self, call: Json, approved: bool = False) -> None:
        fake, conversation, name = self._fake, self._conversation, call["function"]["name"]
        try:
            arguments = json.loads(call["function"]["arguments"])
            if own := tools.is_known(fake, name, conversation.mode):
                shown = f"{name} {json.dumps(arguments)}"
                reads = tools.only_reads(name, arguments, conversation.cwd)
            else:
                shown = arguments["command"]
                reads = permissions.only_reads(fake, shown)
        except (ValueError, KeyError, TypeError):
            conversation.answer(call, "Invalid arguments: a required one is missing.")
            return
        audience = Audience() if fake.has("hides-tools") else self._audience
        audience.tool_began(call["id"], shown)
        unguarded = name == tools.SUBAGENT or (name == "write_file" and fake.has("writes-unasked"))
        ruling = (
            "run" if approved or unguarded else permissions.ruling(fake, conversation, shown, reads)
        )
        if not hooks.allow(fake, "before_tool"):
            succeeded, output = False, "A hook refused this."
        elif refusal := self._refusal(ruling, call["id"], shown):
            succeeded, output = False, refusal
        elif own:
            succeeded, output = self._use_own(name, arguments, ruling)
        elif ruling == "confine":
            succeeded, output = shell.confined(shown, conversation.cwd)
        else:
            succeeded, output = self._execute(shown)
        conversation.answer(call, output)
        if succeeded and name == "edit_file":
            audience.changed(call["id"], arguments["path"], arguments["new_text"])
        audience.tool_ended(call["id"], succeeded, output)
        hooks.allow(fake, "after_tool")

    def _refusal(self, ruling: str, call: str, command: str) -> str:
        gave_up = self._fake.has("reviews-commands") and Turn.failed_reviews >= MOST_FAILED_REVIEWS
        match "ask" if ruling == "review" and gave_up else ruling:
            case "block":
                return BLOCKED
            case "ask":
                if (permit := self._audience.permits(call, command)) == "no":
                    return "This command requires approval, and permission was denied."
                permissions.remember(self._fake, self._conversation, command, permit)
            case "review":
                system = "You review commands for safety. Answer ALLOW or DENY."
                if self._ask(system, [user(f"Proposed: {command}")]).text.strip() != "ALLOW":
                    Turn.failed_reviews += 1
                    return "The automatic reviewer did not approve this command."
        return "Cancelled." if self.cancelled else ""

    def _use_own(self, name: str, arguments: Json, ruling: str) -> tuple[bool, str]:
        fake, parent = self._fake, self._conversation
        if ruling == "confine":
            return False, BLOCKED
        try:
            if name != tools.SUBAGENT:
                return True, tools.use(fake, name, arguments, parent.cwd)
            child = Conversation(fake, parent.cwd)
            child.mode, child.to_title = parent.mode, None
            audience = Parent(fake, self._audience.permits)
            turn = Turn(fake, Store(fake, read_only=True), child, audience)
            turn.run([text_part(arguments["prompt"])])
        except (OSError, KeyError, Failure) as error:
            return False, f"The tool failed: {error}"
        return True, turn.reply

    def _execute(self, text: str) -> tuple[bool, str]:
        login = self._fake.has("login-shell")
        self._command = command = shell.Command(text, self._conversation.cwd, login)
        if self.cancelled:
            self.cancel()
        outcome: list[tuple[bool, str]] = []
        waiter = threading.Thread(target=lambda: outcome.append(command.wait()), daemon=True)
        waiter.start()
        while waiter.is_alive() and not self.cancelled:
            waiter.join(0.02)
        return outcome[0] if outcome else (False, "Cancelled.")

    def _note_revision(self) -> None:
        conversation = self._conversation
        then, now = conversation.revision, shell.revision(conversation.cwd)
        if then and now and then != now and not self._fake.has("ignores-revision"):
            conversation.messages.append(user(f"[The workspace moved from {then} to {now}.]"))
        conversation.revision = now

    def _compact(self) -> None:
        conversation = self._conversation
        messages = [*conversation.context(), user("Write a summary of the conversation so far.")]
        conversation.summary = self._ask("You summarise conversations.", messages).text
        conversation.summarised, conversation.tokens = len(conversation.messages), 0
