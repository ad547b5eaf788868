"""Problems to run generators on."""

from bodiag.problems.base import Problem
from bodiag.problems.registry import PROBLEMS, problem

__all__ = ["PROBLEMS", "Problem", "problem"]
