"""Many runs: comparisons, lessons, and the demonstrations behind pages."""
