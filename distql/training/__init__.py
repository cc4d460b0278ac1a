"""Workers, the parameter server, and the driver that leads them."""
