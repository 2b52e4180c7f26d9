"""What the intersections see at one moment."""

from rllib_pareto.traffic.kernels.compiler import inlined, kernel
from rllib_pareto.traffic.kernels.locality import running_car
from rllib_pareto.traffic.kernels.meters import buffer_wait
from rllib_pareto.traffic.kernels.records import COUNTS, STANDING_SPEED, Control, World
from rllib_pareto.traffic.kernels.signals import update_allowed

_VEHICLES, _QUEUED, _HALF, _ONE, _TWO, _EXIT_VEHICLES, _EXIT_QUEUED, _GREEN, _WAIT = range(len(COUNTS))


@inlined
def _sense_lanes(world: World, control: Control) -> None:
    for lane in range(len(control.sensors)):
        sensor = control.sensors[lane]
        sensor.vehicles = sensor.queued = sensor.within_half = sensor.within_one = sensor.within_two = 0
        sensor.buffered, sensor.longest_wait = (
            world.tracks[lane].buffered,
            buffer_wait(world, world.tracks[lane]),
        )
    for slot in range(world.status[0].running):
        car = world.cars[running_car(world, slot)]
        track = world.tracks[car.track]
        if not track.rank:
            sensor, moves, remaining = (
                control.sensors[car.track],
                car.speed >= STANDING_SPEED,
                track.length - car.position,
            )
            sensor.vehicles += 1
            sensor.queued += not moves
            sensor.within_half += moves & (remaining <= sensor.reach / 2)
            sensor.within_one += moves & (remaining <= sensor.reach)
            sensor.within_two += moves & (remaining <= sensor.reach * 2)
            sensor.longest_wait = max(sensor.longest_wait, car.wait)


@inlined
def _sense_movement(control: Control, agent: int, index: int, dt: float) -> None:
    movement, counts = control.movements[agent, index], control.counts[agent, index]
    for column in range(len(counts)):
        counts[column] = 0.0
    for slot in range(movement.first_lane, movement.first_exit):
        sensor = control.sensors[control.movement_lanes[slot]]
        counts[_VEHICLES] += sensor.vehicles + sensor.buffered
        counts[_QUEUED] += sensor.queued + sensor.buffered
        counts[_HALF] += sensor.within_half
        counts[_ONE] += sensor.within_one
        counts[_TWO] += sensor.within_two
        counts[_WAIT] = max(counts[_WAIT], sensor.longest_wait * dt)
    # The exit lanes' mean, once for each start lane, so that the two sides can be compared.
    share = (movement.first_exit - movement.first_lane) / max(movement.end - movement.first_exit, 1)
    for slot in range(movement.first_exit, movement.end):
        sensor = control.sensors[control.movement_lanes[slot]]
        counts[_EXIT_VEHICLES] += sensor.vehicles * share
        counts[_EXIT_QUEUED] += sensor.queued * share
    counts[_GREEN] = control.serves[agent, control.signals[agent].green, index]


@kernel
def sense(world: World, control: Control) -> None:
    """Refresh the lanes' sensors, the movements' counts and the allowed actions."""
    _sense_lanes(world, control)
    for agent in range(len(control.movements)):
        for index in range(control.movements.shape[1]):
            _sense_movement(control, agent, index, world.status[0].interval)
        update_allowed(control, agent, world.status[0].step)
