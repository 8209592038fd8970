"""Reading and rewriting the values that tools take and return."""
