"""Suction picking: scenes, what a policy sees of them, and how its attempts are scored."""
