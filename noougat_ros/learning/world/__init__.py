"""Training of the network that judges and corrects the world's tracks."""
