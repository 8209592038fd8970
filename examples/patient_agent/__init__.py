"""A clinic's chat agent, wired with `Firewall`. The role decides which tools it may use."""
