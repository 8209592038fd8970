"""What one conversation with a model keeps between its checks."""
