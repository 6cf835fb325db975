"""One reader per profiler format, all producing one Profile model."""
