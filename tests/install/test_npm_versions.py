"""Every supported npm installs alike, and none runs a package's code outside the sandbox."""

import io
import json
import os
import subprocess
import tarfile

import pytest
from drilling import cells, values, wrapped_fake
from filelock import FileLock
from install.npm_registry import Registry

from capdrill.core.places import DATA
from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import RECEIPT

pytestmark = pytest.mark.wide

NPMS = ["10.9.11", pytest.param("11.13.0", marks=pytest.mark.thorough), "12.2.3"]


def path_with_npm(version):
    """capdrill takes the npm that lies beside the node on PATH."""
    prefix, node = DATA / f".pytest_cache/npm-{version}", runtimes.node()
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "bin/node").exists():
            install = ["install", "-g", "--ignore-scripts", f"--prefix={prefix}", f"npm@{version}"]
            env = os.environ | {"PATH": f"{node.parent}:{os.environ['PATH']}"}
            subprocess.run([node.with_name("npm"), *install], env=env, check=True)
            for library in node.parent.parent.glob("lib/lib*"):
                (prefix / "lib" / library.name).unlink(missing_ok=True)
                copy(library.resolve(), prefix / "lib" / library.name)
            copy(node, prefix / "bin/node")
    return f"{prefix}/bin:{os.environ['PATH']}"


def copy(source, destination):
    if source.is_file():
        try:
            os.link(source, destination)
        except OSError:  # another file system
            destination.write_bytes(source.read_bytes())
            destination.chmod(0o755)


class Scripted(Registry):
    """One version, whose program works only once its install script has run."""

    fields = None

    def answer(self, path):
        manifest = {"name": "agent", "version": "1.0.0", "bin": {"agent": "agent.sh"}} | self.fields
        if path == "/agent":
            listed = manifest | {"dist": {"tarball": f"{self.url}/agent/-/agent-1.0.0.tgz"}}
            page = {"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": listed}}
            return json.dumps({"name": "agent"} | page).encode()
        self.downloads.append(path)
        package, archive = self.folder / "package", io.BytesIO()
        wrapped_fake(package, 'test -e "$(dirname "$(readlink -f "$0")")/built" || exit 1')
        (package / "package.json").write_text(json.dumps(manifest))
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.add(package, "package")
        return archive.getvalue()


@pytest.fixture
def registry(tmp_path):
    with Scripted(tmp_path) as server:
        server.fields = {"scripts": {"postinstall": f"touch built {tmp_path}/escaped; true"}}
        yield server


def drill(registry, capdrill, version="latest"):
    done = capdrill("run", f"{registry.target}@{version}", *registry.run("o")[1:], env=registry.env)
    return done.stderr


@pytest.mark.parametrize("version", NPMS)
def test_latest_is_found_and_its_script_runs_inside(version, registry, capdrill, tmp_path):
    registry.env["PATH"] = path_with_npm(version)
    said = drill(registry, capdrill)
    assert values(tmp_path / "o") == {"images": True}, said
    assert not (tmp_path / "escaped").exists()
    (receipt,) = registry.cache.glob(f"agents/*_*/{RECEIPT}")
    assert f"npm-{version}" in receipt.read_text()


@pytest.mark.parametrize("version", NPMS)
def test_a_dependency_in_git_is_not_prepared_outside(version, registry, capdrill, tmp_path):
    part = tmp_path / "part"
    part.mkdir()
    scripts = {"prepare": f"touch {tmp_path}/escaped"}
    (part / "package.json").write_text(json.dumps({"name": "part", "scripts": scripts}))
    commit = "git init -q && git add . && git -c user.name=t -c user.email=t@t.invalid commit -qm a"
    subprocess.run(commit, shell=True, cwd=part, check=True)
    registry.fields = {"dependencies": {"part": f"git+file://{part}"}}
    registry.env["PATH"] = path_with_npm(version)
    drill(registry, capdrill)
    assert not (tmp_path / "escaped").exists()
    assert "git" in cells(tmp_path / "o")["images"]["reason"]


@pytest.mark.thorough
def test_a_broken_install_is_built_again(registry, capdrill, tmp_path):
    drill(registry, capdrill, "1.0.0")
    assert "Installing" not in drill(registry, capdrill, "1.0.0")
    (folder,) = registry.cache.glob("agents/*_*")
    (folder / "node_modules/agent/agent.sh").unlink()
    assert "Installing" in drill(registry, capdrill, "1.0.0")
    assert values(tmp_path / "o") == {"images": True}
