"""Reaching from anywhere: a policy proposes whole routes around obstacles, to an oriented goal."""
