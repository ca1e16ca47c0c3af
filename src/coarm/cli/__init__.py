"""Flags in, one workflow call, text or JSON out."""
