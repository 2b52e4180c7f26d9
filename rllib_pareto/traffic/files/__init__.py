"""Reading and checking what users give: CityFlow's JSON files, and dictionaries of settings."""
