"""The limit of large n at fixed density."""
