"""Checking claims: equalities, inequalities and chains over a domain."""
