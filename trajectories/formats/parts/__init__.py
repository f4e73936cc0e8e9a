"""What the formats share: the shape of a format, message shapes, and a transcript to fill."""
