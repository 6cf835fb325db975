"""Opening users' files: roots, encodings, dialects and limits."""
