"""The statistical models that generators and diagnostics share. They know arrays, not runs."""
