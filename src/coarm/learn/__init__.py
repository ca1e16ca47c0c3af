"""Networks, replay and the update rules, as pure functions."""
