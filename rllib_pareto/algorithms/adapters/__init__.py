"""Other controllers that can run some of a network's agents inside one of our deep algorithms."""
