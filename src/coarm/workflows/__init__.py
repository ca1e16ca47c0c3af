"""What users do. Each command is one function here."""
