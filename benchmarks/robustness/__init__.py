"""Time and memory on hostile input, and in long runs."""
