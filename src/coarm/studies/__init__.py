"""Many runs at once: a study's file, its grid, the workers that run it, and the verdicts on its claims."""
