"""What moves them downhill instead."""
