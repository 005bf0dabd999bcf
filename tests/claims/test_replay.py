"""The way `replay` keeps no promise of a resume, for any reader."""

from samples import saved, target

from capdrill import truth


def replaying(folder):
    return saved(folder, target(cells={"resume": ["replay"]}))


def test_a_replay_is_no_resume(tmp_path):
    agent = truth.load(replaying(tmp_path)).agent("alpha")
    assert agent.supports("resume").no
    assert agent.supports("resume", "replay").yes
    assert agent.resume_plan().way is None


def test_a_replay_is_not_good_enough_for_a_policy(tmp_path, capdrill):
    (policy := tmp_path / "policy.yaml").write_text("targets: [alpha]\nrequire: {resume: good}\n")
    done = capdrill("gate", replaying(tmp_path), "--policy", policy)
    assert done.returncode == 1, done.stderr
