"""Statistics on plain arrays of draws, of shape (draws, players)."""
