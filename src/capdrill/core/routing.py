"""The two rules of routing: a prompt reaches only its own conversation, and does so once.

The row `sessions.routing` and the gateway suite both judge by them. A conversation is known by its
opener, which is its first prompt. Each judge says how its rule was broken, or returns nothing.
"""


def strayed(named: str, reached: str | None) -> str:
    """`reached` is the opener that came with the prompt, or None if it came without a past."""
    if reached == named:
        return ""
    where = f"that of {reached}" if reached else "a new one"
    return f"the request named the conversation of {named} and reached {where}"


def miscounted(arrivals: int, succeeded: bool) -> str:
    """A request need not arrive if its client is told that it failed."""
    if arrivals > 1:
        return f"one request arrived {arrivals} times"
    if succeeded and not arrivals:
        return "the request was answered as a success, and never arrived"
    return ""
