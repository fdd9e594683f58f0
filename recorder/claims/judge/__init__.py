"""The local entailment judge of the `judge` extra."""
