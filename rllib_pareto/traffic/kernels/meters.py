"""What happens over time: sums taken at every step, which become the objectives and the metrics."""

import numpy as np

from rllib_pareto.traffic.kernels.compiler import inlined, kernel
from rllib_pareto.traffic.kernels.locality import running_car
from rllib_pareto.traffic.kernels.records import COSTS, NEVER, NONE, STANDING_SPEED, Control, Record, World
from rllib_pareto.traffic.kernels.signals import end_clearances
from rllib_pareto.traffic.kernels.stepping import step

_PRESSURE, _WAITING, _STOPS, _MAX_WAIT, _FUEL, _SWITCHES, _FIRST_GROUP = range(len(COSTS) + 1)
IDLE_FUEL = 0.1569


@inlined
def fuel_rate(speed: float, acceleration: float) -> float:
    """Millilitres a second (Kamal, Mukai, Murata and Kawabe, IEEE TCST 21(3), 2013)."""
    cruising = IDLE_FUEL + speed * (2.450e-2 + speed * (-7.415e-4 + speed * 5.975e-5))
    # The polynomial is fitted to acceleration only, so braking counts as cruising.
    return cruising + max(acceleration, 0.0) * (0.07224 + speed * (9.681e-2 + speed * 1.075e-3))


@inlined
def _start_visit(world: World, control: Control, index: int, lane: int) -> None:
    car = world.cars[index]
    if car.metered_lane == NONE:
        car.wait = car.admitted - world.trips[index].step
    else:
        control.waits[car.wait] += control.meters[car.metered_lane].is_approach
        car.wait = 0
    car.metered_lane = lane


@inlined
def _meter_car(world: World, control: Control, index: int, steps_per_second: float) -> None:
    """A car on a link counts towards the lane it came from, except in that lane's vehicles and queue."""
    car = world.cars[index]
    track = world.tracks[car.track]
    if track.lane != car.metered_lane:
        _start_visit(world, control, index, track.lane)
    meter, stands, on_lane = control.meters[track.lane], car.speed < STANDING_SPEED, track.rank == 0
    meter.vehicle_steps += on_lane
    meter.queue_steps += on_lane & stands
    meter.stops += stands & (car.metered_speed >= STANDING_SPEED)
    meter.fuel += fuel_rate(
        (car.speed + car.metered_speed) / 2, (car.speed - car.metered_speed) * steps_per_second
    )
    car.wait += stands
    car.metered_speed = car.speed
    if car.wait > control.signals[meter.agent].longest_wait:
        control.signals[meter.agent].longest_wait = car.wait


@inlined
def buffer_wait(world: World, lane: Record) -> int:
    return world.status[0].step - world.trips[lane.buffer_head].step if lane.buffered else 0


@inlined
def _meter_buffers(world: World, control: Control) -> None:
    """Vehicles that cannot enter stand in their lane's queue, or a controller could hide them there."""
    totals = control.totals[0]
    for index in range(totals.spawned, world.status[0].spawned):
        control.meters[world.tracks[world.cars[index].track].lane].stops += (
            world.cars[index].admitted == NEVER
        )
    totals.spawned = world.status[0].spawned
    for slot in range(len(world.entry_lanes)):
        lane = world.tracks[world.entry_lanes[slot]]
        if lane.buffered:
            meter = control.meters[lane.lane]
            meter.buffer_steps += lane.buffered
            signal = control.signals[meter.agent]
            signal.longest_wait = max(signal.longest_wait, buffer_wait(world, lane))


@inlined
def _sample(world: World, totals: Record) -> None:
    """The speed score and the lane exits, which are defined on samples."""
    running, score, on_lanes, stayed = world.status[0].running, 0.0, 0, 0
    for slot in range(running):
        car = world.cars[running_car(world, slot)]
        track = world.tracks[car.track]
        score += car.speed / world.tracks[track.lane].speed_limit
        on_lanes += track.rank == 0
        stayed += (track.rank == 0) & (car.track == car.sampled_lane)
        car.sampled_lane = car.track
    totals.lane_exits += totals.sampled_on_lanes - stayed
    totals.sampled_on_lanes = on_lanes
    if running:
        totals.speed_score += score / running
        totals.samples += 1


@kernel
def meter_step(world: World, control: Control) -> None:
    status = world.status[0]
    steps_per_second = 1 / status.interval
    for slot in range(status.running):
        _meter_car(world, control, running_car(world, slot), steps_per_second)
    _meter_buffers(world, control)
    for agent in range(len(control.signals)):
        signal = control.signals[agent]
        signal.longest_wait_sum += signal.longest_wait
        signal.longest_wait = 0
    if status.step % control.rules[0].sample_steps == 0:
        _sample(world, control.totals[0])


@kernel
def run_metered(world: World, control: Control, steps: int) -> int:
    """Run the built-in engine. Returns the car that has overrun a dead end, or NONE."""
    for _ in range(steps):
        end_clearances(world, control)
        if step(world) != NONE:
            break
        meter_step(world, control)
    return world.status[0].overrun


@inlined
def _close_lane(control: Control, lane: int, steps: int, dt: float) -> None:
    meter, sensor, totals, costs = (
        control.meters[lane],
        control.sensors[lane],
        control.totals[0],
        control.costs,
    )
    fuel = meter.fuel + meter.buffer_steps * IDLE_FUEL
    sensor.mean_vehicles = (meter.vehicle_steps + meter.buffer_steps) / steps
    sensor.mean_queue = (meter.queue_steps + meter.buffer_steps) / steps
    costs[meter.agent, _PRESSURE] += sensor.mean_vehicles
    costs[meter.upstream, _PRESSURE] -= meter.vehicle_steps / steps
    costs[meter.agent, _WAITING] += sensor.mean_queue
    costs[meter.agent, _STOPS] += meter.stops / (steps * dt)
    costs[meter.agent, _FUEL] += fuel / steps
    for group in range(control.groups.shape[1]):
        costs[meter.agent, _FIRST_GROUP + group] += sensor.mean_queue * control.groups[lane, group]
    totals.fuel += fuel * dt
    totals.stops += meter.stops
    totals.queue_steps += meter.queue_steps + meter.buffer_steps
    totals.approach_steps += meter.vehicle_steps * meter.is_approach
    meter.fuel = meter.vehicle_steps = meter.queue_steps = meter.buffer_steps = meter.stops = 0


@kernel
def close_interval(world: World, control: Control) -> None:
    """Turn the sums since the last decision into costs, and start them again."""
    status, totals = world.status[0], control.totals[0]
    steps, totals.decided_at = status.step - totals.decided_at, status.step
    for agent in range(len(control.signals)):
        signal = control.signals[agent]
        for cost in range(control.costs.shape[1]):
            control.costs[agent, cost] = 0.0
        control.costs[agent, _MAX_WAIT] = signal.longest_wait_sum * status.interval / steps
        control.costs[agent, _SWITCHES] = signal.switches / (steps * status.interval)
        signal.longest_wait_sum = signal.switches = 0
    for lane in range(len(control.meters)):
        _close_lane(control, lane, steps, status.interval)


@kernel
def add_open_visits(world: World, control: Control, waits: np.ndarray) -> None:
    """Add each vehicle's latest wait to a histogram like `control.waits`."""
    status = world.status[0]
    for index in range(status.spawned):
        car = world.cars[index]
        if car.admitted == NEVER:
            waits[status.step - world.trips[index].step] += control.meters[car.track].is_approach
        elif car.metered_lane != NONE:
            waits[car.wait] += control.meters[car.metered_lane].is_approach
