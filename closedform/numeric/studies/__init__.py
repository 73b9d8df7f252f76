"""Simulation studies: one seeded runner, and the studies of the two papers."""
