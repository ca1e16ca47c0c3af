"""Reach as Tikka (2021) and Liu (2023) pose it: their observations, actions and rewards, and no limiter."""
