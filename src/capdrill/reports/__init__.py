"""Views for people. None of them decides anything.

What is said, once: `phrases` (a target, a value), `findings` (a matrix), `overview` (its past),
`events` (a drill), `summary` (a command's answer) and `next_steps` (what to run).
How it is laid out: `terminal`, `markdown`, `page` and `cases`, with `escape` for all of them.
Each other module is the view of the command that it is named after, and `bug_report` with
`reproduction` is that of `explain --format markdown`.
"""
