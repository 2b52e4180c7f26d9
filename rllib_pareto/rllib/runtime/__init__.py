"""Starting Ray, and the private names of Ray that we depend on."""
