from capdrill.rig import NotApplicable, Proof, observes
from capdrill.rig.compaction import press, summary_in


@observes("compaction", "restore.compaction", breaks=True, cost=3)
def test_compaction(rig):
    """The model says that the context is full. Does the agent compact it, and does that last?"""
    session = rig.start().allowing().new_session()
    compaction = press(rig, session)
    rig.record("own" if compaction.summary else "none", *compaction.proofs, row="compaction")
    if not rig.wants("restore.compaction"):
        return
    if not compaction.summary:
        raise NotApplicable("it does not compact")
    session.stop()

    after = rig.start().reopen(session.id).attempt()
    # The agent may compact once more on resume. What counts is what it starts from.
    early, summary = compaction.early.reply, summary_in(after, compaction.summary, after.sent)
    undone = after.answer if after.model_saw(early) else summary_in(after, early, after.sent)
    if undone:
        proof = Proof("After the resume, the compacted history was sent again", undone.event, early)
    else:
        word = summary.token if summary else compaction.summary
        proof = after.proof("After the resume", word, "the summary")
    kept = not undone and (summary or after.model_saw(compaction.summary))
    if not kept and not after.knows_of(compaction.after):
        rig.require_resume()
    rig.record("kept" if kept else "lost", proof, row="restore.compaction")
