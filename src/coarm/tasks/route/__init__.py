"""Reaching from anywhere: a policy proposes whole routes around the obstacles, to a goal with an orientation."""
