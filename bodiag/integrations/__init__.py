"""bodiag inside other libraries."""
