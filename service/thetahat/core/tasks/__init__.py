"""What the library exports and the routes call."""
