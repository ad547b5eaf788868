"""One reader per tool. Each returns what it found, as `source` describes, and knows nothing of the user's settings."""
