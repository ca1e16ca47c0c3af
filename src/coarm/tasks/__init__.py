"""What there is to learn: observations, named reward terms and success."""
