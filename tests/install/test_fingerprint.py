"""Whatever changes an agent that is already on this machine changes its digest for --reuse."""

from capdrill.runner.fingerprint import of_mounts


def test_a_module_that_is_edited_in_a_shared_python_is_seen(tmp_path):
    (packages := tmp_path / "lib/python3.12/site-packages").mkdir(parents=True)
    (packages.parent / "os.py").touch()
    (packages / "agent.py").write_text("first")
    before = of_mounts([tmp_path / "lib"])
    (packages / "agent.py").write_text("second")
    assert of_mounts([tmp_path / "lib"]) != before


def test_a_link_that_is_turned_to_another_folder_is_seen(tmp_path):
    for build in ("one", "two"):
        (tmp_path / build).mkdir()
    (current := tmp_path / "current").symlink_to("one")
    before = of_mounts([tmp_path])
    current.unlink()
    current.symlink_to("two")
    assert of_mounts([tmp_path]) != before
