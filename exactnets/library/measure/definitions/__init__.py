"""What the statements of measurements share."""
