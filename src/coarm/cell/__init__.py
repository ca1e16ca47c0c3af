"""The user's work cell as typed, validated data, read from cell.toml."""
