"""Events, turns, errors and versions: what every feature speaks of."""
