"""Profile to facts, time budget and findings."""
