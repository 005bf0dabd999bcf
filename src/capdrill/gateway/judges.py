"""Pure judges of recorded calls. Each returns, or raises Violation or Inconclusive."""

from dataclasses import dataclass

from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import dig
from capdrill.core.routing import miscounted, strayed
from capdrill.core.untrusted import one_line
from capdrill.gateway.calls import Child, GatewayCall, Violation
from capdrill.gateway.providers import GatewayProvider


class ProvidersFault(Inconclusive):
    """The gateway asked for the right thing, and the provider did another."""


@dataclass(frozen=True)
class Conversation:
    """A provider's own conversation. `opener` is its first prompt."""

    id: str
    opener: str
    directory: str


def complaint(call: GatewayCall) -> str:
    said = (call.child and call.child.error) or call.fields.get("error") or call.text
    return one_line(str(said), 2000)


def started(call: GatewayCall) -> Child:
    """The child, whatever became of it."""
    if call.child is None:
        raise Inconclusive(f"{call.tool} started no provider: {complaint(call)}")
    return call.child


def worked(call: GatewayCall) -> Child:
    """The child of a turn that a check only builds on."""
    child = started(call)
    if call.failed or child.opener is None:
        raise Inconclusive(f"a turn that the check builds on failed: {complaint(call)}")
    return child


def refuses(call: GatewayCall, what: str) -> None:
    if call.children:
        raise Violation(f"{what} started the provider")
    if not call.failed:
        raise Violation(f"{what} was reported as a success")


def stays_in(call: GatewayCall, provider: GatewayProvider, conversation: Conversation) -> None:
    """The turn went to no other conversation than the one that it names."""
    for child in call.children:
        reached = child.opener if child.history or child.opener == conversation.opener else None
        if child.opener and (fault := strayed(conversation.opener, reached)):
            _blame_provider(call, child, provider, conversation)
            raise Violation(fault)


def arrives(call: GatewayCall, provider: GatewayProvider, conversation: Conversation) -> None:
    """The provider was not started in a way that makes it fail."""
    if (child := call.child) and child.opener is None:
        _blame_provider(call, child, provider, conversation)
        raise Violation(
            f"the request named the conversation of {conversation.opener}, and the provider "
            f"refused the command line: {complaint(call)}"
        )


def runs_once(call: GatewayCall) -> None:
    """A provider that was started and failed is for other judges."""
    turns = sum(1 for child in call.children if child.opener)
    if fault := miscounted(turns, succeeded=not (call.failed or call.children)):
        raise Violation(fault)


def keeps_id(call: GatewayCall, provider: GatewayProvider, gateway_id: str) -> None:
    """A bare UUID may name a new conversation, where the CLI lets its caller choose the id."""
    for child in call.children:
        names_new = provider.new_id_flag and child.was_given(provider.new_id_flag, gateway_id)
        if child.was_given(gateway_id) and (gateway_id.startswith("gw-") or not names_new):
            raise Violation(f"the gateway's id {gateway_id} was given to the provider")


def owns_up(call: GatewayCall) -> None:
    """A resume that went to a new conversation is an error, a warning, or has the new id."""
    child = started(call)
    warned = any(dig(call.fields, key) for key in ("warning", "warnings"))
    asked, reported = call.arguments["sessionId"], call.fields.get("sessionId")
    if not (call.failed or warned or child.conversation in (asked, reported)):
        raise Violation(
            f"the provider said that it used {child.conversation}, and the gateway reported "
            f"a success with sessionId {reported}"
        )


def forgets(before: GatewayCall, after: GatewayCall) -> None:
    """Given a turn that continued a conversation, the one after a restart does not."""
    if not worked(before).history:
        raise Inconclusive("even without a restart, the second turn did not continue the first")
    if worked(after).history:
        raise Violation(f"after a restart, it continued the conversation of {worked(after).opener}")


def _blame_provider(
    call: GatewayCall, child: Child, provider: GatewayProvider, conversation: Conversation
) -> None:
    by_id = child.was_given(provider.resume_flag, conversation.id)
    latest = call.arguments.get(provider.latest_argument) and child.was_given(provider.latest_flag)
    if (by_id or latest) and child.cwd == conversation.directory:
        what = one_line(child.error or "it used another conversation")
        raise ProvidersFault(f"the command line was right, so the fault is the provider's: {what}")
