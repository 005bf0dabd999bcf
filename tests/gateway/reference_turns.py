"""The reference gateway's requests: from a tool's arguments to a command line, and back."""

import json
import os
import subprocess
import tempfile
from functools import partial

# Each defect, and what the gateway then does.
DEFECTS = {
    "continues-the-active-id": "asks for the latest conversation when given the active id",
    "dedupes": "answers a repeated request from memory",
    "forwards-record-ids": "hands the id of its own record to the provider",
    "forwards-gw-ids": "hands an id that starts with gw- to the provider",
    "trusts-a-resume": "reports the id that was asked for, whatever the provider used",
    "trusts-exit-0": "ignores an error in the provider's output",
    "ignores-exit-1": "ignores the provider's exit status",
    "merges-parts": "takes prompt and promptParts together",
    "latest-anywhere": "takes a request for the latest conversation without a directory",
    "approves-continuation": "continues under mcp_managed without the variable",
    "resumes-the-active-record": "continues on a plain request, if a record is active",
    "resumes-with-a-sandbox": "passes sandboxMode to a Codex resume",
    "manages-anyone": "takes mcp_managed for any provider",
    "ranks-workspace": "lets Cursor's workspace win over workingDir",
    "shares-its-directory": "runs unscoped children where it runs itself",
    "deletes-conversations": "deletes the provider's conversation with the record",
    "caches-prompts": "shows prompts in a cache-state resource",
    "forgets-jobs": "keeps jobs in memory, whatever the backend",
    "jobs-without-a-store": "offers the job tools with the backend none",
    "overclaims": "says that every provider takes images",
    "drops-images": "takes images, and passes none on",
}

PROGRAMS = {
    "claude": "claude -p --output-format stream-json --verbose {options} -- {prompt}",
    "codex": "codex exec {options} --json --skip-git-repo-check -- {prompt}",
    "gemini": "agy {options} --print {prompt}",
    "grok": "grok {options} -p {prompt}",
    "mistral": "vibe {options} -p {prompt}",
    "devin": "devin {options} -p -- {prompt}",
    "cursor": "cursor-agent {options} --print -- {prompt}",
}
BY_ID = {"codex": "resume", "gemini": "--conversation"}
LATEST = {"codex": ["resume", "--last"]}


class Refusal(Exception):
    pass


class Turns:
    def __init__(self, matrix, defects, sessions, workspaces):
        self.agent = partial(matrix.agent, surface="cli")
        self._has, self._sessions, self._workspaces = defects.__contains__, sessions, workspaces
        self._answered = {}

    def prepare(self, cli, given):
        """Raises Refusal, or returns what runs the turn and gives (failed, text, fields)."""
        cwd, session = self._directory(cli, given), self._session(cli, given)
        if not cwd and given.keys() & {"resumeLatest", "continueSession"}:
            self._refuse("latest needs a directory", unless="latest-anywhere")
        options = [*session, *self._managed(cli, given, session), *self._images(cli, given)]
        if cli == "codex":
            options += self._codex_options(given, resumes=bool(session))
        words = {"{options}": options, "{prompt}": [self._prompt(cli, given)]}
        argv = [each for word in PROGRAMS[cli].split() for each in words.get(word, [word])]
        return partial(self._answer, cli, argv, cwd, given.get("sessionId"))

    def _refuse(self, why, unless):
        if not self._has(unless):
            raise Refusal(why)

    def _prompt(self, cli, given):
        prompt, parts = given.get("prompt"), given.get("promptParts", {})
        if parts and not prompt and cli in ("devin", "cursor"):
            raise Refusal("this provider takes only prompt")
        if parts and prompt:
            self._refuse("give prompt or promptParts", unless="merges-parts")
        return "\n".join(filter(None, [*parts.values(), prompt]))

    def _directory(self, cli, given):
        workspace, directory = given.get("workspace"), given.get("workingDir")
        workspace = self._workspaces.get(workspace, workspace)
        if workspace and directory and workspace != directory:
            self._refuse("workspace and workingDir differ", unless="ranks-workspace")
        return workspace or directory

    def _session(self, cli, given):
        asked, sessions = given.get("sessionId"), self._sessions
        latest = LATEST.get(cli, ["--continue"])
        if given.keys() & {"resumeLatest", "continueSession"}:
            return latest
        if asked is None:
            follows = self._has("resumes-the-active-record") and "createNewSession" not in given
            return latest if follows and cli in sessions.active else []
        if asked in sessions.made:
            self._refuse("that is a record of the gateway's", unless="forwards-record-ids")
        if asked.startswith("gw-"):
            self._refuse("that id is the gateway's", unless="forwards-gw-ids")
        if self._has("continues-the-active-id") and sessions.active.get(cli) == asked:
            return latest
        agent = self.agent(cli)
        if not (plan := agent.resume_plan()):
            raise Refusal(f"this provider is not known to resume: {plan.answer.reason}")
        if cli == "claude" and (
            asked not in sessions.native or agent.supports("session_id_flag", "resumes")
        ):
            return ["--session-id", asked]
        return [BY_ID.get(cli, "--resume"), asked]

    def _managed(self, cli, given, session):
        if given.get("approvalStrategy") != "mcp_managed":
            return []
        if cli != "claude":
            self._refuse("only Claude takes mcp_managed", unless="manages-anyone")
            return []
        if session and os.environ.get("LLM_GATEWAY_APPROVAL_ALLOW_BYPASS") != "1":
            self._refuse("a continuation needs approval", unless="approves-continuation")
        return ["--strict-mcp-config"]

    def _images(self, cli, given):
        if "images" in given and not (answer := self.agent(cli).accepts_image()):
            raise Refusal(f"this provider is not known to take images: {answer.reason}")
        paths = [] if self._has("drops-images") else given.get("images", [])
        return [f"--image={path}" for path in paths]

    def _codex_options(self, given, resumes):
        overrides, sandbox = dict(given.get("configOverrides", {})), given.get("sandboxMode")
        if sandbox and resumes and self._has("resumes-with-a-sandbox"):
            overrides["sandbox_mode"] = sandbox
        options = [word for key, value in overrides.items() for word in ("-c", f"{key}={value}")]
        return options + (["--sandbox", sandbox] if sandbox and not resumes else [])

    def _answer(self, cli, argv, cwd, asked):
        key = (*argv, cwd)
        if not (self._has("dedupes") and key in self._answered):
            with tempfile.TemporaryDirectory() as neutral:
                cwd = cwd or (None if self._has("shares-its-directory") else neutral)
                done = subprocess.run(
                    argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
                )
            self._answered[key] = self._read(cli, done, asked)
        return self._answered[key]

    def _read(self, cli, done, asked):
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        ids = (event.get("session_id") or event.get("thread_id") for event in events)
        used = next(filter(None, ids), asked)
        errors = [event for event in events if event.get("is_error") or event["type"] == "error"]
        if done.returncode and not self._has("ignores-exit-1"):
            return True, done.stderr or done.stdout, {}
        if errors and not self._has("trusts-exit-0"):
            return True, done.stdout, {}
        if used:
            self._sessions.note(cli, used)
        reported = asked if asked and self._has("trusts-a-resume") else used
        return False, done.stdout, {"sessionId": reported}
