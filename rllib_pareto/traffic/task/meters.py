"""What happens over time: sums taken at every step, which become the objectives and the metrics."""

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined, kernel
from rllib_pareto.traffic.engines.prefetch import running_car
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NEVER, NONE, STANDING_SPEED
from rllib_pareto.traffic.task.approaches import enter_lane, leave_approach
from rllib_pareto.traffic.task.light_meters import GRIDLOCK_SECONDS, meter_lights
from rllib_pareto.traffic.task.records import COSTS, Control

_PRESSURE, _WAITING, _STOPS, _MAX_WAIT, _FUEL, _SWITCHES, _DELAY, _CO2, _FIRST_GROUP = range(len(COSTS) + 1)
IDLE_FUEL = 0.1569
CO2_PER_FUEL = 2.35  # grams from a millilitre of petrol: the US EPA's 8,887 g a gallon


@inlined
def fuel_rate(speed: float, acceleration: float) -> float:
    """Millilitres a second (Kamal, Mukai, Murata and Kawabe, IEEE TCST 21(3), 2013)."""
    cruising = IDLE_FUEL + speed * (2.450e-2 + speed * (-7.415e-4 + speed * 5.975e-5))
    # The polynomial is fitted to acceleration only, so braking counts as cruising.
    return cruising + max(acceleration, 0.0) * (0.07224 + speed * (9.681e-2 + speed * 1.075e-3))


@inlined
def _meter_new_cars(state: State, control: Control) -> None:
    """A car that is held up on entry has stopped."""
    totals = control.totals[0]
    for index in range(totals.spawned, state.status[0].spawned):
        car = state.cars[index]
        car.metered_speed, car.metered_lane, car.sampled_lane, car.approach = 0.0, NONE, NONE, NONE
        control.meters[state.tracks[car.track].lane].stops += car.admitted == NEVER
    totals.spawned = state.status[0].spawned


@inlined
def _start_visit(state: State, control: Control, index: int, lane: int) -> None:
    car = state.cars[index]
    if car.metered_lane == NONE:
        car.wait = car.admitted - state.trips[index].step
        if len(state.measurements):  # such an engine may put a car in at speed
            car.metered_speed = car.speed
    elif control.meters[lane].light != control.meters[car.metered_lane].light:  # or it has changed lanes
        control.waits[car.wait] += control.meters[car.metered_lane].is_approach
        car.wait = 0
    car.metered_lane = lane


@inlined
def _add_class_delay(state: State, control: Control, meter: Record, kind: int, steps: float) -> None:
    if state.kinds[kind].vehicle_class != NONE:
        control.class_delays[meter.owner, state.kinds[kind].vehicle_class] += steps


@inlined
def _meter_car(state: State, control: Control, log: np.ndarray, index: int, steps_per_second: float) -> None:
    """A car on a link counts towards the lane it came from, except in that lane's vehicles and queue."""
    car = state.cars[index]
    track = state.tracks[car.track]
    if track.lane != car.metered_lane:
        _start_visit(state, control, index, track.lane)
        enter_lane(state, control, log, index, track.lane)
    meter, stands, on_lane = control.meters[track.lane], car.speed < STANDING_SPEED, track.rank == 0
    if not on_lane:
        leave_approach(state, log, index)
    meter.vehicle_steps += on_lane
    meter.queue_steps += on_lane & stands
    meter.stood_at = state.status[0].step if on_lane & stands else meter.stood_at
    meter.stops += stands & (car.metered_speed >= STANDING_SPEED)
    speed = (car.speed + car.metered_speed) / 2
    meter.fuel += fuel_rate(speed, (car.speed - car.metered_speed) * steps_per_second)
    if not len(state.measurements):
        free_speed = min(state.tracks[track.lane].speed_limit, state.kinds[car.kind].max_speed)
        lost = max(1 - speed / free_speed, 0.0)
        meter.delay += lost
        _add_class_delay(state, control, meter, car.kind, lost)
    car.wait += stands
    car.metered_speed = car.speed
    if car.wait > control.signals[meter.payer].longest_wait:
        control.signals[meter.payer].longest_wait = car.wait


@inlined
def _add_measurements(state: State, control: Control) -> None:
    for slot in range(state.status[0].measured):
        measured = state.measurements[slot]
        meter = control.meters[measured.lane]
        meter.delay += measured.lost
        meter.co2 += measured.co2
        _add_class_delay(state, control, meter, measured.kind, measured.lost)


@inlined
def _meter_feeders(state: State, control: Control) -> None:
    """A car that stands just before a short lane waits at that lane's light."""
    for slot in range(state.status[0].running if len(control.feeds) else 0):
        car = state.cars[state.running[slot]]
        if car.speed < STANDING_SPEED:
            for row in range(control.feed_starts[car.track], control.feed_starts[car.track + 1]):
                control.meters[control.feeds[row].lane].stood_at = state.status[0].step


@inlined
def buffer_wait(state: State, lane: Record) -> int:
    return state.status[0].step - state.trips[lane.buffer_head].step if lane.buffered else 0


@inlined
def _meter_buffers(state: State, control: Control) -> None:
    """Vehicles that cannot enter stand in their lane's queue, or a controller could hide them there."""
    for slot in range(len(state.entry_lanes)):
        lane = state.tracks[state.entry_lanes[slot]]
        if lane.buffered:
            meter = control.meters[lane.lane]
            meter.buffer_steps += lane.buffered
            signal = control.signals[meter.payer]
            signal.longest_wait = max(signal.longest_wait, buffer_wait(state, lane))


@inlined
def _meter_waiting_classes(state: State, control: Control) -> None:
    totals = control.totals[0]
    for index in range(totals.first_waiting, totals.spawned):
        car = state.cars[index]
        if car.admitted == NEVER:
            _add_class_delay(state, control, control.meters[car.track], car.kind, 1.0)
        elif index == totals.first_waiting:
            totals.first_waiting += 1


@inlined
def _sample(state: State, totals: Record) -> None:
    """The speed score and the lane exits, which are defined on samples."""
    running, score, on_lanes, stayed = state.status[0].running, 0.0, 0, 0
    for slot in range(running):
        car = state.cars[running_car(state, slot)]
        track = state.tracks[car.track]
        score += car.speed / state.tracks[track.lane].speed_limit
        on_lanes += track.rank == 0
        stayed += (track.rank == 0) & (car.track == car.sampled_lane)
        car.sampled_lane = car.track
    totals.lane_exits += totals.sampled_on_lanes - stayed
    totals.sampled_on_lanes = on_lanes
    if running:
        totals.speed_score += score / running
        totals.samples += 1


@kernel
def meter_step(state: State, control: Control, log: np.ndarray) -> None:
    status = state.status[0]
    steps_per_second = 1 / status.interval
    _meter_new_cars(state, control)
    for slot in range(status.running):
        _meter_car(state, control, log, running_car(state, slot), steps_per_second)
    _add_measurements(state, control)
    _meter_feeders(state, control)
    _meter_buffers(state, control)
    if control.class_delays.shape[1]:
        _meter_waiting_classes(state, control)
    meter_lights(state, control)
    for agent in range(len(control.signals)):
        signal = control.signals[agent]
        signal.longest_wait_sum += signal.longest_wait
        signal.longest_wait = 0
    if status.step % control.totals[0].sample_steps == 0:
        _sample(state, control.totals[0])


@inlined
def _watch_for_gridlock(state: State, control: Control, lane: int) -> None:
    meter, status = control.meters[lane], state.status[0]
    if meter.queue_steps == 0 or meter.queue_steps < meter.vehicle_steps:
        meter.still_from = status.step
    control.totals[0].gridlocked |= (status.step - meter.still_from) * status.interval >= GRIDLOCK_SECONDS


@inlined
def _close_lane(control: Control, lane: int, steps: int, dt: float, is_measured: bool) -> None:
    meter, detector, totals, costs = (
        control.meters[lane],
        control.detectors[lane],
        control.totals[0],
        control.costs,
    )
    fuel = meter.fuel + meter.buffer_steps * IDLE_FUEL
    # Those kept outside idle, or a controller would gain by it. An engine's own total is reported as it is.
    idling = meter.buffer_steps * IDLE_FUEL * CO2_PER_FUEL
    co2 = meter.co2 + idling if is_measured else fuel * CO2_PER_FUEL
    detector.mean_vehicles = (meter.vehicle_steps + meter.buffer_steps) / steps
    detector.mean_queue = (meter.queue_steps + meter.buffer_steps) / steps
    costs[meter.agent, _PRESSURE] += detector.mean_vehicles
    costs[meter.upstream, _PRESSURE] -= meter.vehicle_steps / steps
    costs[meter.payer, _WAITING] += detector.mean_queue
    costs[meter.payer, _STOPS] += meter.stops / (steps * dt)
    costs[meter.payer, _FUEL] += fuel / steps
    costs[meter.owner, _DELAY] += (meter.delay + meter.buffer_steps) / steps
    costs[meter.owner, _CO2] += co2 / steps
    for group in range(control.groups.shape[1]):
        costs[meter.payer, _FIRST_GROUP + group] += detector.mean_queue * control.groups[lane, group]
    totals.fuel += fuel * dt
    totals.co2 += (meter.co2 if is_measured else co2) * dt
    totals.stops += meter.stops
    totals.queue_steps += meter.queue_steps + meter.buffer_steps
    totals.approach_steps += meter.vehicle_steps * meter.is_approach
    meter.fuel = meter.delay = meter.co2 = 0
    meter.vehicle_steps = meter.queue_steps = meter.buffer_steps = meter.stops = 0


@kernel
def close_interval(state: State, control: Control) -> None:
    """Turn the sums since the last decision into costs, and start them again."""
    status, totals = state.status[0], control.totals[0]
    steps, totals.decided_at = status.step - totals.decided_at, status.step
    for agent in range(len(control.signals)):
        signal = control.signals[agent]
        for cost in range(control.costs.shape[1]):
            control.costs[agent, cost] = 0.0
        control.costs[agent, _MAX_WAIT] = signal.longest_wait_sum * status.interval / steps
        control.costs[agent, _SWITCHES] = signal.switches / (steps * status.interval)
        signal.longest_wait_sum = signal.switches = 0
        first_class = _FIRST_GROUP + control.groups.shape[1]
        for column in range(control.class_delays.shape[1]):
            control.costs[agent, first_class + column] = control.class_delays[agent, column] / steps
            control.class_delays[agent, column] = 0.0
    for lane in range(len(control.meters)):
        _watch_for_gridlock(state, control, lane)
        _close_lane(control, lane, steps, status.interval, len(state.measurements) > 0)
    for agent in range(len(control.costs)):
        for cost in range(control.costs.shape[1]):
            control.cost_seconds[agent, cost] += control.costs[agent, cost] * steps * status.interval


@kernel
def add_open_visits(state: State, control: Control, waits: np.ndarray) -> None:
    """Add each vehicle's latest wait to a histogram like `control.waits`."""
    status = state.status[0]
    for index in range(status.spawned):
        car = state.cars[index]
        if car.admitted == NEVER:
            waits[status.step - state.trips[index].step] += control.meters[car.track].is_approach
        elif car.metered_lane != NONE:
            waits[car.wait] += control.meters[car.metered_lane].is_approach
