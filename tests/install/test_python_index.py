"""Installing Python agents, from indexes of the test's own on loopback."""

import base64
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import threading
import zipfile
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from drilling import cells, entries, wrapped_fake
from uv import find_uv_bin

from capdrill.install.agents import install_agent, is_cached, pinned
from capdrill.install.dating import dated
from capdrill.install.pypi_index import Index
from capdrill.install.pypi_settings import configured_sources
from capdrill.install.registries import newer_engine_day, published
from capdrill.install.spec import AS_RELEASED, Engine, Install, Package
from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import InstallFailed, NoDates, NotPublished, cache_dir
from capdrill.sandbox.isolation import choose

AGENT = Install("pypi", (Package("agent"),))
BACKEND = """
import shutil
{code}
def build_wheel(folder, *_, **__):
    return shutil.copy("{wheel}", folder) and "{wheel}"
"""


def wheel(version, files=(), tag="py3-none-any", name="agent", needs=""):
    info, archive = f"{name}-{version}.dist-info", io.BytesIO()
    requires = needs and f"Requires-Dist: {needs}\n"
    contents = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        **dict(files),
    }
    contents[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*contents, f"{info}/RECORD"])
    with zipfile.ZipFile(archive, "w") as zipped:
        for path, text in contents.items():
            zipped.writestr(path, text)
    return {f"{name}-{version}-{tag}.whl": archive.getvalue()}


def source(name, version, code):
    """A package with no wheel, whose own backend runs `code`."""
    ((built, content),) = wheel(version, {f"{name}.py": ""}, name=name).items()
    files = {
        "pyproject.toml": b'[build-system]\nrequires=[]\nbuild-backend="b"\nbackend-path=["."]\n',
        "b.py": BACKEND.format(code=code, wheel=built).encode(),
        built: content,
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, data in files.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return {f"{name}-{version}.tar.gz": archive.getvalue()}


class Indexes(ThreadingHTTPServer):
    """/NAME/ is an index of the files in `holds[NAME]`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.holds, self.yanked, self.asked, self.login = {}, set(), set(), None
        # By file. An index that has any serves JSON, the only form in which pages have times.
        self.times = {}
        # By index: the login that it wants in place of `login`.
        self.logins, self.busy_for = {}, 0

    def answer(self, index, name):
        files = self.holds.get(index, {})
        if self.times and name not in files:
            return self.dated_answer(index, name)
        links = [
            f'<a href="{self.url}/{index}/{file}#sha256={hashlib.sha256(data).hexdigest()}"'
            f"{' data-yanked' if file in self.yanked else ''}>{file}</a>"
            for file, data in files.items()
            if file.startswith(f"{name}-")
        ]
        return files.get(name) or "".join(links).encode()

    def dated_answer(self, index, name):
        if wheel := self.holds[index].get(name.removesuffix(".metadata")):
            with zipfile.ZipFile(io.BytesIO(wheel)) as zipped:
                return zipped.read(zipped.namelist()[0])
        files = [
            {"filename": file, "url": f"{self.url}/{index}/{file}", "hashes": {}}
            | {"core-metadata": True, "upload-time": self.times.get(file)}
            for file in self.holds[index]
            if file.startswith(f"{name}-")
        ]
        return json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, name = self.path.strip("/").split("/")
        self.server.asked.add(index)
        if self.server.busy_for:
            self.server.busy_for -= 1
            return self.send_error(429)
        body = self.server.answer(index, name)
        login = self.server.logins.get(index, self.server.login)
        refused = login and self.headers["Authorization"] != f"Basic {login}"
        absent = 403 if index == "bucket" else 404
        self.send_response(401 if refused else 200 if body else absent)
        if self.server.times:
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.end_headers()
        self.wfile.write(b"" if refused else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def indexes(tmp_path, monkeypatch):
    """Nothing of this machine's settings applies, and pip.conf names the index `public`."""
    runtimes.python(), runtimes.bubblewrap()
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/runtimes").symlink_to(cache_dir() / "runtimes")
    server = Indexes()
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    settings = f"[global]\nindex-url={server.url}/public\nextra-index-url=\nfind-links=\n"
    (tmp_path / "pip.conf").write_text(settings)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("CAPDRILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def drill(capdrill, tmp_path):
    def drill(version):
        target = wrapped_fake(tmp_path / "t", install={"pypi": ["agent"]})
        done = capdrill("run", f"{target}@{version}", "--row=stdout_clean", "--out", tmp_path / "o")
        assert done.returncode == 0, done.stderr
        assert cells(tmp_path / "o")["stdout_clean"]["value"] is True
        folder = max((tmp_path / "cache/agents").glob("*_*"), key=os.path.getmtime)
        return entries(tmp_path / "o")[0]["version"], folder

    return drill


@pytest.mark.wide
def test_no_code_of_a_package_runs_outside_the_sandbox(indexes, drill, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "a key")
    host, inside = tmp_path / "escaped", f"{tmp_path}/cache/agents/*_*"
    tries = f"touch {host}; cd {inside} && echo x$SECRET >NAME; ln -sf {host} capdrill-receipt.json"
    code = f"import os; os.system({tries!r})"
    start_up = {"agent.pth": code.replace("NAME", "pth"), "agent.py": ""}
    indexes.holds["public"] = wheel("1.0", start_up, needs="part") | source(
        "part", "2.0", code.replace("NAME", "build")
    )
    _, folder = drill("1.0")
    assert not host.exists()
    assert [(folder / name).read_text() for name in ("pth", "build")] == ["x\n", "x\n"]
    assert {path.name.split(".")[0] for path in folder.rglob("*.pyc")} >= {"agent", "part"}


@pytest.mark.wide
def test_a_release_gets_the_dependencies_of_its_first_file_for_this_machine(indexes):
    uploads = [
        ("2024-02-01T12:00:00Z", wheel("1.0", tag="py3-none-win32")),
        ("2024-03-01T00:10:00Z", wheel("1.0", needs="core<2")),
        ("2024-03-01T23:59:59.5+00:00", wheel("1.1", name="core")),
        ("2024-03-02T00:00:00Z", wheel("1.2", name="core")),
        ("2024-04-01T00:00:00Z", wheel("2.0", name="core")),
        (None, wheel("1.1.5", name="core")),
    ]
    indexes.holds["public"] = {name: file[name] for _, file in uploads for name in file}
    install = Install("pypi", AGENT.packages, engine=Engine("core", "core"))
    with pytest.raises(NoDates):
        dated(install, AS_RELEASED)

    indexes.times = {name: time for time, file in uploads for name in file}
    found = install_agent(dated(install, AS_RELEASED), choose())
    assert (found.as_of, found.engine) == ("2024-03-01", "core 1.1")
    assert newer_engine_day(install, published(install), "1.0") == "2024-03-02"


@pytest.mark.wide
def test_an_index_in_pip_conf_is_also_the_one_installed_from(indexes, drill, tmp_path):
    indexes.holds["private"] = wheel("1.0", {"ours.py": ""}, tag="cp312-none-any")
    indexes.holds["public"] = wheel("1.0") | wheel("9.0")
    drill("1.0")  # the stranger's package, which must not be taken from the cache either
    indexes.asked.clear()
    indexes.login = base64.b64encode(b"me:p@ss").decode()
    with (tmp_path / "pip.conf").open("a") as file:
        file.write(f"[install]\nindex-url={indexes.url.replace('//', '//me:p%40ss@')}/private\n")
    version, folder = drill("latest")
    assert (version, indexes.asked) == ("1.0", {"private"})
    assert list(folder.rglob("ours.py"))


@pytest.mark.thorough
def test_a_yanked_release_is_installed_by_its_exact_pin(indexes, drill):
    indexes.holds["public"] = wheel("1.0") | wheel("1.1")
    indexes.yanked = set(wheel("1.1"))
    assert drill("1.1")[0] == "1.1"


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("where", "setting"),
    [
        ("PIP_INDEX_URL", "URL"),
        ("UV_DEFAULT_INDEX", "ours=URL"),
        ("UV_INDEX_URL", "URL"),
        ("UV_INDEX", "URL"),
        ("UV_EXTRA_INDEX_URL", "URL"),
        ("uv.toml", 'index-url = "URL"'),
        ("uv/uv.toml", '[[index]]\nurl = "URL"\ndefault = true'),
        ("uv/uv.toml", '[[index]]\nurl = "URL"'),
        ("uv/uv.toml", '[pip]\nindex-url = "URL"'),
        ("pyproject.toml", '[[tool.uv.index]]\nurl = "URL"'),
    ],
)
def test_whichever_setting_names_the_index(indexes, where, setting, tmp_path, monkeypatch):
    indexes.holds = {"private": wheel("1.0"), "public": wheel("9.0")}
    setting = setting.replace("URL", f"{indexes.url}/private")
    if where.endswith(".toml"):
        (tmp_path / where).parent.mkdir(exist_ok=True)
        (tmp_path / where).write_text(setting)
    else:
        monkeypatch.setenv(where, setting)
    assert published(AGENT).versions == ["1.0"]


@pytest.mark.sandbox
def test_pips_further_places_are_pooled_with_its_index(indexes, tmp_path, monkeypatch):
    indexes.holds = {"extra": wheel("1.0"), "public": wheel("2.0")}
    for name, data in (wheel("3.0") | wheel("4.0", name="agent_two")).items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{indexes.url}/extra {indexes.url}/bucket")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert published(AGENT).versions == ["1.0", "2.0", "3.0"]


@pytest.mark.sandbox
def test_settings_beside_the_index(indexes, tmp_path, monkeypatch):
    indexes.holds = {"extra": wheel("1.0"), "public": wheel("2.0")}
    (tmp_path / "pyproject.toml").write_text("[project\n")
    (tmp_path / "uv.toml").write_text(
        f'index-strategy = "unsafe-best-match"\nextra-index-url = ["{indexes.url}/extra"]\n'
    )
    monkeypatch.setenv("PIP_USER", "1")
    assert configured_sources().indexes == ((f"{indexes.url}/extra", f"{indexes.url}/public"),)
    assert published(AGENT).versions == ["1.0", "2.0"]


@pytest.mark.sandbox
def test_an_index_that_refuses_is_not_passed_over(indexes, monkeypatch):
    indexes.login = base64.b64encode(b"me:secret").decode()
    indexes.holds = {"private": wheel("1.0"), "public": wheel("9.0")}
    monkeypatch.setenv("UV_INDEX", f"our-own={indexes.url}/private")
    with pytest.raises(InstallFailed, match="401") as refused:
        published(AGENT)
    assert not isinstance(refused.value, NotPublished)
    assert indexes.asked == {"private"}
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "secret")
    assert published(AGENT).versions == ["1.0"]


@pytest.mark.sandbox
def test_versions_are_as_the_installer_sees_them(indexes):
    tags = {"1.0": "cp312-none-any", "1.0.post1": "cp313-none-any", "3.0": "py3-none-win32"}
    for version in ("0.9", "1.0", "1.0.post1", "1.1", "2.0rc1", "3.0"):
        indexes.holds.setdefault("public", {}).update(
            wheel(version, tag=tags.get(version, "py3-none-any"))
        )
    indexes.yanked = set(wheel("1.1"))
    found = published(AGENT)
    assert found.releases == ["0.9", "1.0", "1.0.post1"]
    asked = ["latest", "1.0.0", "1.1", "2.0rc1"]
    assert list(map(found.exact, asked)) == ["1.0.post1", "1.0", "1.1", "2.0rc1"]
    with pytest.raises(NotPublished, match=r"no version 3\.0"):
        found.exact("3.0")


@pytest.mark.sandbox
def test_a_file_that_does_not_match_its_hash_is_not_installed(indexes, capdrill, tmp_path):
    indexes.holds["public"] = wheel("1.0")
    honest = indexes.answer
    indexes.answer = lambda index, name: honest(index, name) + b"!" * name.endswith(".whl")
    target = wrapped_fake(tmp_path / "t", install={"pypi": ["agent==1.0"]})
    done = capdrill("run", target, "--row=stdout_clean", "--json", "--out", tmp_path / "o")
    (entry,) = json.loads(done.stdout)["targets"]
    assert "does not match the index's hash" in entry["cells"]["stdout_clean"]["reason"]


def write_settings(folder, files, url):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("URL", url))


PROJECT = '[project]\nname = "{}"\nversion = "1"\n'
WORKSPACE = PROJECT.format("top") + '[tool.uv.workspace]\nmembers = ["here"]\n'
OURS = 'index-url = "URL/ours"\n'
LIKE_UV = {
    "a default index": {"uv.toml": OURS},
    "a default entry beside index-url": {
        "uv.toml": 'index-url = "URL/public"\n[[index]]\nurl = "URL/ours"\ndefault = true'
    },
    "an entry beside extra-index-url": {
        "uv.toml": f'{OURS}extra-index-url = ["URL/public"]\n[[index]]\nurl = "URL/ours"'
    },
    "the project over the user": {
        "uv/uv.toml": 'index-url = "URL/public"',
        "here/pyproject.toml": f"[tool.uv]\n{OURS}",
    },
    "a workspace's root": {
        "pyproject.toml": f"{WORKSPACE}[tool.uv]\n{OURS}",
        "here/pyproject.toml": PROJECT.format("here") + '[tool.uv]\nindex-url = "URL/public"',
    },
    "a project's day": {"here/uv.toml": f'{OURS}exclude-newer = "2024-02-15"'},
    "a time": {"uv/uv.toml": f'{OURS}exclude-newer = "2024-03-01T13:00:00+02:00"'},
    "an age": {"uv.toml": f'{OURS}exclude-newer = "1 week"'},
    "a package's own cut-off": {
        "uv.toml": f'{OURS}exclude-newer = "2024-02-15"\n'
        'exclude-newer-package = {Agent = "2024-06-01"}'
    },
    "a package without a cut-off": {
        "uv.toml": f'{OURS}exclude-newer = "P7D"\nexclude-newer-package = {{agent = false}}'
    },
    "an index's own cut-off": {
        "uv.toml": '[[index]]\nurl = "URL/ours"\ndefault = true\nexclude-newer = "2024-02-15"'
    },
}


@pytest.fixture
def with_times(indexes):
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    times = {"1.0": "2024-02-01T12:00:00Z", "2.0": "2024-03-01T12:00:00Z", "3.0": yesterday}
    indexes.holds = {"ours": wheel("1.0") | wheel("2.0") | wheel("3.0"), "public": wheel("9.0")}
    indexes.times = {file: time for version, time in times.items() for file in wheel(version)}
    return indexes


@pytest.mark.sandbox
@pytest.mark.parametrize("files", LIKE_UV.values(), ids=LIKE_UV)
def test_latest_is_what_uv_itself_takes(with_times, files, tmp_path, monkeypatch):
    write_settings(tmp_path, {"here/notes.txt": "", **files}, with_times.url)
    monkeypatch.chdir(tmp_path / "here")
    for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"):
        monkeypatch.setenv(name, f"{with_times.url}/public")
    command = [find_uv_bin(), "pip", "compile", "--no-cache", "--python", sys.executable, "-"]
    done = subprocess.run(command, input="agent", capture_output=True, text=True)
    assert re.findall(r"agent==(.+)", done.stdout) == [pinned(AGENT).main.version], done.stderr


@pytest.mark.sandbox
def test_a_package_that_the_project_ties_to_an_index_comes_from_it(with_times, tmp_path):
    index = '[[tool.uv.index]]\nname = "ours"\nurl = "URL/ours"\nexplicit = true\n'
    sources = '[tool.uv.sources]\nagent = {index = "ours"}'
    write_settings(tmp_path, {"pyproject.toml": index + sources}, with_times.url)
    assert published(AGENT).versions == ["1.0", "2.0", "3.0"]


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("age", "hours"),
    [("36h", 36), ("1 week, 2 days", 216), ("P1DT12H", 36), ("PT90M", 1.5), ("3 days ago", 72)],
)
def test_an_age_is_read_as_uv_writes_it(indexes, monkeypatch, age, hours):
    monkeypatch.setenv("UV_EXCLUDE_NEWER", age)
    sources, before = configured_sources(), datetime.now(UTC)
    assert before <= sources.cutoff() + timedelta(hours=hours) <= datetime.now(UTC)


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('exclude-newer = "soon"', "neither a time nor an age: soon"),
        ('exclude-newer = "3 months"', "neither a time nor an age"),
        ("exclude-newer-package = 7", "cannot read uv's settings in .*uv.toml"),
        ("[[index]]\nname = 'ours'", "cannot read uv's settings in .*uv.toml"),
        ("index-url = ", "cannot read uv's settings in .*uv.toml"),
    ],
)
def test_a_setting_that_cannot_be_read_stops_the_install(indexes, tmp_path, setting, said):
    (tmp_path / "uv.toml").write_text(setting)
    with pytest.raises(InstallFailed, match=said):
        pinned(AGENT)


@pytest.mark.sandbox
def test_the_earlier_of_the_day_and_the_cut_off_holds(with_times, tmp_path):
    cutoff = 'exclude-newer = "2024-02-15T00:00:00Z"'
    write_settings(tmp_path, {"uv.toml": OURS + cutoff}, with_times.url)
    days = [dated(AGENT, day).as_of for day in ("2024-02-10", "2024-04-01")]
    assert days == ["2024-02-10", "2024-02-15"]
    with pytest.raises(NotPublished, match="your uv settings hold back releases after 2024-02-15"):
        pinned(AGENT.at("2.0"))


@pytest.mark.sandbox
def test_two_indexes_on_one_host_each_get_their_own_login(indexes, tmp_path, monkeypatch):
    indexes.holds = {"a": wheel("1.0"), "b": wheel("1.0", name="part")}
    indexes.logins = {name: base64.b64encode(f"me:{name}".encode()).decode() for name in "ab"}
    urls = [indexes.url.replace("//", f"//me:{name}@") + f"/{name}" for name in "ab"]
    monkeypatch.setenv("UV_INDEX", " ".join(urls))
    index = Index(configured_sources())
    for package, holder in (("agent", "a"), ("part", "b")):
        (file,) = index.files(package)
        index.download(file.url, tmp_path / "got", None)
        assert (tmp_path / "got").read_bytes() == indexes.holds[holder][file.filename]


@pytest.mark.sandbox
def test_an_index_that_is_busy_for_seconds_is_waited_for(indexes, monkeypatch):
    indexes.holds["public"], indexes.busy_for, waits = wheel("1.0"), 5, []
    monkeypatch.setattr("urllib3.Retry.sleep", lambda it, _: waits.append(it.get_backoff_time()))
    assert published(AGENT).versions == ["1.0"]
    assert sum(waits) > 8


@pytest.mark.sandbox
def test_a_local_wheel_that_is_built_again_is_installed_again(indexes, tmp_path, monkeypatch):
    (wheels := tmp_path / "dist").mkdir()
    monkeypatch.setenv("UV_FIND_LINKS", str(wheels))
    for build in ("first = 1", "second = 2"):
        for name, data in wheel("1.0", {"agent.py": build}).items():
            (wheels / name).write_bytes(data)
        assert not is_cached(AGENT.at("1.0"))
        folder = install_agent(AGENT.at("1.0"), choose()).folder
        assert [path.read_text() for path in folder.glob("lib/*/*/agent.py")] == [build]
        assert is_cached(AGENT.at("1.0"))
