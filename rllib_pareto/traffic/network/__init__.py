"""What is worked out before the first step: lanes, conflict points, routes and trips."""
