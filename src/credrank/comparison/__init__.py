"""The posterior beside the sequential updaters: agreement, order sensitivity, held-out scores."""
