"""A tiny headless agent that can resume and fork, behind a strict parser."""

import argparse
import json
import os
import urllib.request
import uuid
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--session")
parser.add_argument("--branch", action="store_true")
parser.add_argument("prompt")
if os.environ["QUIRK"] == "helps-and-succeeds":
    parser.error = lambda _: parser.exit(0, parser.format_help())
options = parser.parse_args()

history = []
if options.session:
    if not (Path.home() / options.session).exists():
        parser.error(f"there is no session {options.session}")
    history = json.loads((Path.home() / options.session).read_text())
session = options.session if options.session and not options.branch else str(uuid.uuid4())

history.append({"role": "user", "content": options.prompt})
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
with urllib.request.urlopen(url, json.dumps({"messages": history}).encode()) as answer:
    history.append(json.load(answer)["choices"][0]["message"])
(Path.home() / session).write_text(json.dumps(history))
print(f"session={session}\n{history[-1]['content']}")
