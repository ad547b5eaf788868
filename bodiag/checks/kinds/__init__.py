"""One check a module. Each has `examine(design)`, which yields experiments and returns a `Conclusion`."""
