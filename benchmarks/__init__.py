"""Run a benchmark as a module, from the checkout: `python -m benchmarks.latency.rules`.

What several kinds of benchmark share is in this folder, and is imported by its full name.
"""
