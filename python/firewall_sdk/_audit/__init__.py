"""The audit record of a decision, and the sinks that it goes to."""
