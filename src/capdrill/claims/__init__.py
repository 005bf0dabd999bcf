"""What people say that agents can do: reading it, judging it, and correcting it.

`files` hands each file to its reader: `tables` or `data` with `layouts`, `specs` or `gateway`.
They place what they find by `names` and `cells`, and give the records of `claim`. `verdicts`
judges a claim, with `allowlists` for one about commands, and `sync` corrects a spec by those.

No reader drops what may be a promise. It gives a claim, or an unread one that the gate counts.
"""
