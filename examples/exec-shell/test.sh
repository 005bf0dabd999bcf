#!/bin/sh
# capdrill exec codex/cli -- sh test.sh
set -eu
model=$CAPDRILL_MODEL_URL/_capdrill

curl -sS --fail-with-body -o /dev/null "$model/script" -d '[{"run": "cat test.sh"}, {"say": "All done."}]'

echo "Read the test." | codex exec --json -- - | grep '"All done."'

# The model was sent the prompt, and then what the command printed.
curl -sS "$model/requests" > requests.json
grep -q '"role": "user", "text": "Read the test' requests.json
grep -q '"role": "tool", "text": "[^"]*#!/bin/sh' requests.json
echo ok
