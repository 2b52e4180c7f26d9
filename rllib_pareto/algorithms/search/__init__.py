"""Direct policy search on whole episodes: all of ParetoES, and PDQN's last stage."""
