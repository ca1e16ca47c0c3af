"""Getting to a goal around obstacles or after a moving one: coarm's way, the baselines, and their exam."""
