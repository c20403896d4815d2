"""Speed and memory measurements. docs/speed.md has the figures."""
