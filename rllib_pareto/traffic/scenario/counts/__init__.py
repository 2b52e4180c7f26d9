"""From a sheet of turning counts at one junction to a scenario."""
