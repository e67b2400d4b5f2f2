"""What requests may hold. These check types; the core checks lengths, ranges and support."""
