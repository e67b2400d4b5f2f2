"""Finding the maximum and verifying it."""
