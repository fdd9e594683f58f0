"""The MCP server: parse, call the facade, page the reply."""
