"""A shop's support agent, wired with the checkpoint functions and trace policies."""
