"""How the traffic task presents itself to the algorithms. None of this imports Ray."""
