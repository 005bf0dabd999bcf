"""http_client.py PORT TOKEN: carries MCP from its stdio to a gateway's HTTP port, and back."""

import json
import sys
import time
from http.client import HTTPConnection, HTTPResponse

RETRY_SECONDS = 0.25


def post(port: int, body: bytes, headers: dict[str, str]) -> HTTPResponse:
    while True:
        connection = HTTPConnection("127.0.0.1", port)
        try:
            connection.request("POST", "/mcp", body, headers)
            return connection.getresponse()
        except ConnectionRefusedError:  # the gateway is still starting
            time.sleep(RETRY_SECONDS)


def main(port: str, token: str) -> None:
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    for line in sys.stdin.buffer:
        response = post(int(port), line, headers)
        body = response.read().decode(errors="replace")
        if response.status >= 400:
            sys.exit(f"HTTP {response.status}: {body}")
        if session := response.getheader("Mcp-Session-Id"):
            headers["Mcp-Session-Id"] = session
        events = [each[5:] for each in body.split("\n") if each.startswith("data:")]
        for message in filter(str.strip, events or [body]):
            print(json.dumps(json.loads(message)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
