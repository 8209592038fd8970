"""The stages of a check, and the one runner that makes a `Decision` of what they find."""
