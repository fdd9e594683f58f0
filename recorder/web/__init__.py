"""The Datasette plugin: parse, call the facade, fill a template."""
