"""One check a module. Each has `examine(lab)`, and states what it tests and how often it errs."""
