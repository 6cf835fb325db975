"""Opsherpa: profile verdicts and a knowledge base for Ascend NPU kernel writers."""

__version__ = "0.1.0"
