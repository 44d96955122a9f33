"""What names mean: modules, scopes, symbols, C types and C headers."""
