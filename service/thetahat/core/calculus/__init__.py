"""Expressions, their exact derivatives, and fast, careful evaluation."""
