"""The runner takes a request to its matrix. One drill passes through these, in this order:

run        the whole of it, called by cli/run.py
plan       checks the request, and makes a `job` task of each drill and target
installs   gets each target's `subjects` into the cache, unless `reuse` has its drills
schedule   says when a task may start, and `workers` sends it to a free worker
session    gives the test its rig in that worker's pytest, by way of `plugin`
attempts   runs the drill in a new sandbox, and again if its value rests on an error.
           The drills are in conformance/ and drills/, and act through `drill.rig`
outcome    is what comes back, with the secrets removed
results    makes cells of the outcomes, and `output` writes them with their evidence
"""
