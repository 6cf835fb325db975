"""Pages, tokeniser, index and ranking."""
