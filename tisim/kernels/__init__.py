"""Every Taichi kernel and function. They take their storage as arguments and own no state."""
