"""The typed tools: thin functions over the analysis packages."""
