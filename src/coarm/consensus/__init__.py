"""Graphs, mixing rules and their stability."""
