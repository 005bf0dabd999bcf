from samples import target

from capdrill.claims.claim import HANDSHAKE, Claim, ClaimSheet
from capdrill.matrix.judged_claims import with_claims


def sheet(value, source="a.yaml:3", agent="alpha", **fields):
    return ClaimSheet(agent, source, (Claim("resume", value, source),), **fields)


def verdicts(result):
    return {claim.source: claim.verdict for claim in result.cells["resume"].claims}


def test_a_file_replaces_its_own_older_claims_and_no_others():
    first = with_claims(
        target(cells={"resume": ["load"]}),
        [sheet("none", version="0.9"), sheet("native", "b.csv:2")],
        [Claim("resume", ["load"], HANDSHAKE)],
    )
    assert "a.yaml:3" not in verdicts(first)
    assert first.notes == ("a.yaml:3 pins 0.9, not 1.0.0",)

    second = with_claims(first, [sheet("load", "a.yaml:4", version="1.0.0")])
    assert verdicts(second) == {
        "a.yaml:4": "confirmed",
        "b.csv:2": "overclaimed",
        HANDSHAKE: "confirmed",
    }
    assert second.notes == ()


def test_a_sheet_is_about_one_agent_on_its_own_surface():
    sheets = [sheet(True), sheet(True, "g.json:1", surface="cli"), sheet(True, "b:1", "beta")]
    judged = {
        surface: list(verdicts(with_claims(target(cells={"resume": []}, surface=surface), sheets)))
        for surface in ("acp", "acp2", "cli", "tui")
    }
    assert judged == {"acp": ["a.yaml:3"], "acp2": ["a.yaml:3"], "cli": ["g.json:1"], "tui": []}


def test_a_claim_makes_no_cell():
    assert list(with_claims(target(cells={"images": True}), [sheet("load")]).cells) == ["images"]


def test_a_file_of_the_same_name_about_other_agents_replaces_nothing():
    def sheet(agent):
        return ClaimSheet(agent, "claims.md:3", (Claim("images", True, "claims.md:3"),))

    judged = with_claims(target(cells={"images": False}), [sheet("alpha")])
    assert judged.cells["images"].claims[0].verdict == "overclaimed"
    assert with_claims(judged, [sheet("beta")]) == judged


def test_a_profiles_own_claim_takes_the_place_of_the_general_one():
    sheets = [
        ClaimSheet("alpha", "t.csv:2", (Claim("images", True, "t.csv:2"),)),
        ClaimSheet("alpha", "t.csv:3", (Claim("images", False, "t.csv:3"),), profile="blind"),
    ]
    for profile, source in (("default", "t.csv:2"), ("blind", "t.csv:3")):
        judged = with_claims(target(cells={"images": True}, profile=profile), sheets)
        assert [claim.source for claim in judged.cells["images"].claims] == [source]
