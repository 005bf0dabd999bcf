"""A shim: it speaks ACP on stdio, and turns each method into a call of the gateway."""

import json
import sys
import threading

from my_gateway import MyGateway, MyGatewayError

METHOD_NOT_FOUND = -32601  # what needs this method is "not offered"
GATEWAY_FAILED = -32603  # this counts against the gateway
SHIM_FAULT = -32099  # the drill is unknown

gateway = MyGateway(agent_command=sys.argv[1])
writing = threading.Lock()


def send(**message):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def prompt(params):
    def on_text(text):
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
        send(method="session/update", params={"sessionId": params["sessionId"], "update": update})

    text = "\n".join(block["text"] for block in params["prompt"])
    return {"stopReason": gateway.ask(params["sessionId"], text, on_text)}


METHODS = {
    "initialize": lambda params: {"protocolVersion": 1, "agentCapabilities": {}},
    "session/new": lambda params: {"sessionId": gateway.open(params["cwd"])},
    "session/prompt": prompt,
    "session/cancel": lambda params: gateway.interrupt(params["sessionId"]),
}


def answer(message):
    try:
        if method := METHODS.get(message["method"]):
            reply = {"result": method(message["params"])}
        else:
            reply = {"error": {"code": METHOD_NOT_FOUND, "message": "it has no such call"}}
    except Exception as error:
        code = GATEWAY_FAILED if isinstance(error, MyGatewayError) else SHIM_FAULT
        reply = {"error": {"code": code, "message": repr(error)}}
    if "id" in message:
        send(id=message["id"], **reply)


# A cancel comes while a prompt is waiting, so each message has a thread.
for line in sys.stdin:
    threading.Thread(target=answer, args=[json.loads(line)], daemon=True).start()
gateway.close()
