"""Counting and reporting the questions that found no answer."""
