"""The config: its models, and reading it from YAML."""
