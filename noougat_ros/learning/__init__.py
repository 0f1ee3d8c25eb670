"""The networks in torch, and all that trains them. Tracking never imports this."""
