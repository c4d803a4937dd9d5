"""What Hotlap needs from the operating system and the interpreter."""
