from capdrill.drill import ACTIONS, Can, EveryMode, NotApplicable, OwnTools, observes


@observes("auto_run.tools", needs=Can.PERMIT, revision=2, cost=8)
def test_own_tools(rig):
    """In every mode the model uses each of the agent's own tools, and the client denies all."""
    with OwnTools(rig) as tools:
        story = EveryMode(rig, tools.start)
        for mode in story.modes:
            story.try_in(mode, ACTIONS, tools.try_actions)
        for mode, seen in story.seen.items():
            if shown_later := [action for action in tools.found if action not in seen]:
                story.try_in(mode, shown_later, tools.try_actions)

    if not any(story.seen.values()):
        raise NotApplicable("it offers the model no tool for files, pages or MCP")
    story.record(tools.caveat)
