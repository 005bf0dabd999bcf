"""A matrix for other programs: TypeScript, JSON Schema and MCP."""
