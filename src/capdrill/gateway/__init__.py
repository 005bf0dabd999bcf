"""The harness of the gateway suite, whose checks are in conformance/gateway/."""
