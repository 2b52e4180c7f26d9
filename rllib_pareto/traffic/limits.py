"""How large a scenario may be. Anything larger is refused before the work starts."""

FILE_BYTES = 256 * 2**20  # after decompression
LANES = 200_000
LANE_POINTS = 2_000_000
LINKS = 500_000
LINKS_PER_INTERSECTION = 1_000
PHASES_PER_INTERSECTION = 256
ROADS_PER_INTERSECTION = 256
PHASE_FLAGS = 2 * 10**7  # phases, with those between two greens, times movements, summed over intersections
CONFLICTS = 2 * 10**7
SEGMENT_PAIRS = 10**9  # compared in the search for crossings; a 30x30 grid has 6e7
ROUTE_ROADS = 10_000
PATH_TRACKS = 5 * 10**7  # summed over the distinct routes and their first lanes
ROUTE_SEARCH_ROADS = 10**7  # visited while filling the gaps in routes
VEHICLES = 2_000_000
LISTED_VEHICLES = 500_000  # in a generated or resampled flow, which lists each one
ROADS_DRIVEN = 10**8  # summed over the vehicles of an episode
STEPS = 2_000_000
FLOW_STEPS = 2 * 10**9  # the steps in which a flow is active, summed over flows


def require_at_most(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise ValueError(f"{what}: more than the limit of {limit:,}")
