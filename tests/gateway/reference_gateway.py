"""The suite's control: a small gateway that keeps the session rules, unless given a defect.

    python reference_gateway.py MATRIX [--defect NAME]... [--psql PROGRAM]

It is a test double. It shares no code with the suite, and has no Kit mode.
"""

import argparse
import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import threading
import tomllib
import uuid
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from reference_turns import DEFECTS, PROGRAMS, Refusal, Turns

from capdrill import truth

HOME = Path.home() / ".llm-cli-gateway"


class Sessions:
    """The gateway's records, and the native ids that it has seen. They outlive the process."""

    def __init__(self):
        self._file, self._lock = HOME / "sessions.json", threading.Lock()
        state = json.loads(self._file.read_text()) if self._file.exists() else [{}, {}, [], []]
        self.records, self.active, self.made, self.native = state

    def create(self, cli, setAsActive=False):
        with self._lock:
            self.made.append(made := str(uuid.uuid4()))
            self.records[made] = cli
            self.active |= {cli: made} if setAsActive else {}
            self._save()
        return made

    def note(self, cli, native_id):
        with self._lock:
            self.records[native_id] = cli
            self.native.append(native_id)
            self.active.setdefault(cli, native_id)
            self._save()

    def set_active(self, cli, sessionId):
        with self._lock:
            self.active[cli] = sessionId
            self._save()

    def of(self, cli):
        return [record for record, owner in self.records.copy().items() if owner == cli]

    def delete(self, *records):
        with self._lock:
            self.records = {k: v for k, v in self.records.items() if k not in records}
            self.active = {k: v for k, v in self.active.items() if v not in records}
            self._save()

    def _save(self):
        self._file.write_text(json.dumps([self.records, self.active, self.made, self.native]))


class Jobs:
    """Results are written in hex, so that one statement suits both databases."""

    def __init__(self, persistence, psql, forgets):
        self._persistence, self._psql = persistence, psql
        self._durable = persistence["backend"] in ("sqlite", "postgres") and not forgets
        self._results = {}
        if self._durable:
            self._sql("create table if not exists reference_jobs (id text, result text)")

    def start(self, work):
        job = str(uuid.uuid4())
        self._results[job] = {"status": "running"}
        threading.Thread(target=self._finish, args=(job, work)).start()
        return job

    def get(self, job):
        if job in self._results:
            return self._results[job]
        query = f"select result from reference_jobs where id = '{uuid.UUID(job)}'"
        if not (self._durable and (stored := self._sql(query))):
            raise Refusal("Job not found")
        return json.loads(bytes.fromhex(stored))

    def _finish(self, job, work):
        failed, text, fields = work()
        result = {"status": "failed" if failed else "completed", "stdout": text, **fields}
        if self._durable:
            stored = json.dumps(result).encode().hex()
            self._sql(f"insert into reference_jobs values ('{job}', '{stored}')")
        self._results[job] = result

    def _sql(self, statement):
        if self._persistence["backend"] == "postgres":
            command = [self._psql, "-Atqd", self._persistence["dsn"], "-c", statement]
            return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).strip()
        with closing(sqlite3.connect(HOME / "jobs.db", timeout=60)) as database, database:
            database.execute("pragma synchronous = off")
            return (database.execute(statement).fetchone() or [""])[0]


class Gateway:
    def __init__(self, matrix, defects, psql):
        config = tomllib.loads((HOME / "config.toml").read_text())
        workspaces = {repo["alias"]: repo["path"] for repo in config["workspaces"]["repos"]}
        self._has, self._sessions = defects.__contains__, Sessions()
        self._turns = Turns(matrix, defects, self._sessions, workspaces)
        self._jobs = Jobs(config["persistence"], psql, self._has("forgets-jobs"))
        self._prompts = defaultdict(list)
        self.tools = {
            "session_create": lambda **given: {"session": {"id": self._sessions.create(**given)}},
            "session_list": lambda cli: {"sessions": [{"id": r} for r in self._sessions.of(cli)]},
            "session_set_active": self._sessions.set_active,
            "session_delete": self._delete,
            "session_clear_all": lambda cli: self._sessions.delete(*self._sessions.of(cli)),
            "provider_tool_capabilities": self._capabilities,
        }
        for cli in PROGRAMS:
            self.tools[f"{cli}_request"] = lambda cli=cli, **given: self._prepare(cli, given)()
        if config["persistence"]["backend"] != "none" or self._has("jobs-without-a-store"):
            self.tools["llm_job_status"] = lambda jobId: {"job": self._jobs.get(jobId)}
            self.tools["llm_job_result"] = lambda jobId: {"result": self._jobs.get(jobId)}
            for cli in PROGRAMS:
                self.tools[f"{cli}_request_async"] = lambda cli=cli, **given: {
                    "job": {"id": self._jobs.start(self._prepare(cli, given))}
                }

    def answer(self, method, params):
        match method:
            case "initialize":
                return {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {}, "resources": {}},
                    "serverInfo": {"name": "reference-gateway", "version": "1.0.0"},
                }
            case "tools/list":
                return {"tools": [{"name": n, "inputSchema": _schema(n)} for n in self.tools]}
            case "resources/read":
                return {"contents": [{"uri": params["uri"], "text": self._cache(params["uri"])}]}
        try:
            done = self.tools[params["name"]](**params["arguments"])
        except Refusal as refusal:
            done = True, str(refusal), {}
        failed, text, fields = done if type(done) is tuple else (False, json.dumps(done or {}), {})
        content = [{"type": "text", "text": text}]
        return {"content": content, "structuredContent": fields, "isError": failed}

    def _prepare(self, cli, given):
        self._prompts[cli].append(json.dumps(given.get("promptParts") or given.get("prompt")))
        return self._turns.prepare(cli, given)

    def _delete(self, sessionId):
        self._sessions.delete(sessionId)
        if self._has("deletes-conversations"):
            fakes = (Path.home() / ".local/bin/claude").resolve().parent
            for file in fakes.glob(f".capdrill-fakes/*/sessions/{sessionId}.json"):
                file.unlink()

    def _capabilities(self, cli):
        agent = self._turns.agent(cli)
        features = {
            "sessionContinuity": {"supported": agent.resume_plan().answer.yes},
            "multimodalInputs": {"supported": agent.accepts_image().yes or self._has("overclaims")},
        }
        return {cli: {"cli": cli, "features": features}}

    def _cache(self, uri):
        prompts = {cli: each[-1] for cli, each in self._prompts.copy().items()}
        # Only the last of the three resources leaks, so a check has to follow the hashes to it.
        if "/prefix/" in uri and self._has("caches-prompts"):
            return json.dumps(prompts)
        return json.dumps({"prefixHash": hashlib.sha256(repr(prompts).encode()).hexdigest()})


def _schema(tool):
    images = {"images": {"type": "array"}} if "_request" in tool else {}
    return {"type": "object", "properties": images}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("matrix")
    parser.add_argument("--defect", action="append", default=[], choices=DEFECTS)
    parser.add_argument("--psql")
    given = parser.parse_args()
    gateway = Gateway(truth.load(given.matrix), set(given.defect), given.psql)
    writing = threading.Lock()

    def reply(request):
        result = gateway.answer(request["method"], request.get("params"))
        with writing:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

    threading.excepthook = lambda crash: (sys.__excepthook__(*crash[:3]), os._exit(1))
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            threading.Thread(target=reply, args=[request]).start()


if __name__ == "__main__":
    main()
