"""The honest agent behind every fake. It knows of no fault: `defects` mixes those in.

`start` reads the command line and hands over to a surface: `headless`, `acp`, `stream_json` or
`app_server`. Each has a `turn` taken on a `conversation`, which calls the `model` and the `tools`.
Apart from them, `relay` is the honest gateway.

It runs under `python -I -S` and is started thousands of times, so it imports only the standard
library, and little of that: no dataclasses, no http.client, no argparse.
"""
