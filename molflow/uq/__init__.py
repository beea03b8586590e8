"""From draws to calibrated distributions. Knows no molecule and no file."""
