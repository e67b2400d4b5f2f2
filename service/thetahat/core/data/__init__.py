"""The data: read, checked once, and arranged for summing."""
