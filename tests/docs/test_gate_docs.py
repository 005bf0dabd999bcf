"""The examples on the pages about claims, the gate and CI work as they are printed."""

from doc_examples import example

from capdrill.claims.files import read_claims
from capdrill.matrix.gate.policy import read_policy


def test_the_table_with_agents_as_columns(tmp_path):
    (tmp_path / "table.md").write_text(example("claims.md", "text"), "utf-8")
    sheets = read_claims([tmp_path])
    assert [(s.surface, s.version, len(s.claims)) for s in sheets] == [
        ("acp", None, 1),
        ("rpc", None, 1),
    ]


def test_the_policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(example("gate.md", "yaml", "waivers"))
    policy = read_policy(tmp_path / "policy.yaml")
    assert policy.targets[1].rows == ("resume", "resume.cwd")
    assert (policy.infer, str(policy.values[0])) == (("between",), "fork")
    assert policy.waivers[0].spans("0.71.0")
    assert policy.naming.column("Clone").way == "fork"
    assert policy.naming.cells == {"built in": "yes", "soon": "no"}
