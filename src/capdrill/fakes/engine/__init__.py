"""The one engine behind every fake agent and fake provider CLI.

It runs under `python -I -S` and is started thousands of times, so it imports only the standard
library, and little of that: no dataclasses, no http.client, no argparse.
"""
