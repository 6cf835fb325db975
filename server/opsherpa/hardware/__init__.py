"""The SoC table, name resolution and peaks."""
