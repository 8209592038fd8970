"""The recipe of the bundled prompt-injection classifier."""
