"""The gate: whether results keep the claims, meet the policy and match the baseline.

policy     the policy file, and whether a cell has a value that it requires
scope      the targets, rows and claims that are required
releases   which versions are judged, what is inferred, and what is stale
claims     how a claim is judged, and why one is not
waivers    the faults that are accepted for a time
baseline   drift, and what could not be compared
gateways   direct results or those through a gateway, and whose a fault is
findings   what a gate can find, and the exit status of each
decision   all of these together, and the cells that cannot be relied on
pin        the newest release that would pass
"""
