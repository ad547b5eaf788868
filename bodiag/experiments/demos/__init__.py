"""The demonstrations behind the Inside, Transforms and Swarms pages."""
