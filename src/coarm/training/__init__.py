"""The drivers that step learners and mix them."""
