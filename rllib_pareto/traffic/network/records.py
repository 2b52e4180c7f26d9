"""A road network and its demand as record arrays, which the kernels read.

A track is a lane or a lane link. Lanes come first, in file order. Times are counted in steps.
"""

from rllib_pareto.traffic.compiler import record

NONE = -1
DEAD_END = -2  # ends a path that stops short of its destination; NONE ends the others
NEVER = 2**31 - 1
STANDING_SPEED = 0.1
LONGEST_CLEARANCE = 5  # seconds; a longer phase is a green
STRAIGHT = 3  # the rank of a movement that is not a turn

KIND = record(
    "length width min_gap max_speed headway max_accel usual_accel max_decel usual_decel horizon "
    "max_stopping usual_stopping",  # 1 / (2 * deceleration): the braking distance per squared speed
    "vehicle_class",  # its place among the classes that the task tells apart, or NONE
)
# `lane_order` names the trip that takes this trip's turn at drawing a first lane.
TRIP = record(integers="step flow number kind first_start start_count lane_order")
# A vehicle without a route. It draws its random numbers and vanishes.
FALSE_START = record(integers="step flow")
FLOW = record("interval", "first_step end_step kind first_start start_count first_road road_count")
# `lane` is the track itself or the lane that a link leaves, and `rank` is 0 on a lane. `buffered` cars wait
# to enter a lane, and `buffer_head` has waited longest. The built-in engine also keeps `approaching`, the car
# that heads `lane` and takes this link next; `leaving`, the last car to drive off it; and `on_links`, the
# number of cars on the links that leave a lane.
TRACK = record(
    "length speed_limit",
    "head tail approaching leaving green rank lane end_lane on_links first_conflict end_conflict "
    "first_link end_link buffer_head buffer_tail buffered movement",
)
CONFLICT = record("position other_position", "link other_link")
# `remaining` is the seconds left of a fixed plan's phase, or else those of the clearance that last began,
# which `next_phase` follows.
LIGHT = record("remaining", "phase next_phase first_phase phase_count first_link end_link")
PHASE = record("time", "first_movement")
