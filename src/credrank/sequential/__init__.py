"""Elo, TrueSkill and Glicko: compiled updaters fed by one stream of games."""
