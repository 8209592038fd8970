"""What is caught, and what is blocked by mistake."""
