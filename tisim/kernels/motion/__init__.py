"""What moves the atoms and the box through a step of dynamics."""
