"""Every turn ends in a provider's error, with exit status 0."""

SURFACES = ("cli",)
INCLUDES = ("turn-fails", "fails-with-0")
SHOWS = {"*": None}
REASON = "the provider failed"
