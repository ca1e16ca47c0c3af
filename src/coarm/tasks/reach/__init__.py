"""Reach: bring the tool to a goal, pointing down, and hold it there."""
