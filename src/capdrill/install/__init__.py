"""Agents from npm and PyPI, installed without running their code outside a sandbox."""
