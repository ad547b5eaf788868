"""One check a module. Each has `examine(design)`, and states what it tests and how often it errs."""
