"""The user's own model, taken from its formula down to its samples. Each rung checks one link."""
