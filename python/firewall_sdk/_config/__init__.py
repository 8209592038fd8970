"""What a `Firewall` is built from: its arguments, their checks, and the TOML file."""
