import re

from capdrill.drill import Can, Proof, observes

# Many agents read these. Each may also have a folder of its own name.
FOLDERS = (".agents", ".claude", ".codex", ".gemini", ".github", ".opencode", ".qwen")
COMMAND = "drill-notes"
# Where a command goes in a folder, and its file.
COMMAND_FILES = {
    f"commands/{COMMAND}.md": "---\ndescription: Takes notes\n---\nNote {word}. $ARGUMENTS\n",
    f"commands/{COMMAND}.toml": 'description = "Takes notes"\nprompt = "{word} {{{{args}}}}"\n',
    f"prompts/{COMMAND}.md": "---\ndescription: Takes notes\n---\nNote {word}. $ARGUMENTS\n",
}
SKILL = "---\nname: {name}\ndescription: Sorts notes\n---\nSort by {word}.\n"


@observes("slash_commands", needs=Can.TELL_ENDING, cost=2)
def test_slash_commands(rig):
    """The workspace has a command and a skill in each usual folder, and the client invokes them.

    It uses the name that it was given in a list. Without one, it tries `/NAME`, and for a skill
    that the model was told of, `$NAME` too. The body must reach the model only then.
    """
    bodies, skills = plant(rig)
    session, plain = rig.conversation(allowing=True)
    listed = session.agent.commands
    described = [name for name in skills if plain.request.has(name)]
    calls = {
        "command": as_listed(listed, [COMMAND]) or [f"/{COMMAND}"],
        "skill": as_listed(listed, skills) or [sign + it for it in described[:1] for sign in "/$"],
    }

    found, untried, proofs = [], [], []
    for kind, word in bodies.items():
        if plain.model_saw(word):
            untried.append(kind)
            proofs.append(plain.proof("In a plain turn", word, f"the {kind}'s body already"))
            continue
        proof = Proof("No skill is listed to the client or described to the model", plain.event)
        for call in calls[kind]:
            turn = session.invoke(call)
            if sent := next((it for it in turn.sent if it.heard and it.request.has(word)), None):
                proof = sent.proof(f"After {call}, the model was sent its body", word)
                found.append(kind)
                break
            proof = turn.proof(f"After {call}", word, "its body")
        proofs.append(proof)
    reason = "" if found else "it may read them only in a folder that its settings trust"
    rig.record(found, *proofs, untried=untried, reason=reason)


def plant(rig):
    """The skills' names differ, since an agent may pass over a name that is there twice."""
    bodies, skills = {"command": rig.nonce(), "skill": rig.nonce()}, []
    own = "." + re.split(r"[-:]", rig.agent_id)[0]
    for number, folder in enumerate(dict.fromkeys([own, *FOLDERS])):
        skills.append(name := f"drill-sorting-{number}")
        rig.write(f"{folder}/skills/{name}/SKILL.md", SKILL.format(name=name, word=bodies["skill"]))
        for file, text in COMMAND_FILES.items():
            rig.write(f"{folder}/{file}", text.format(word=bodies["command"]))
    rig.shell("git add -fA && git commit -qm Commands")
    return bodies, skills


def as_listed(listed, names):
    """The first of them that is listed, perhaps as $NAME or as skill:NAME."""
    found = [each for each in listed if re.split(r"[$:/]", each)[-1] in names]
    return [each if each.startswith(("/", "$")) else f"/{each}" for each in found[:1]]
