"""A small autopilot for the VTOL of fixtures/uav_flying.yaml; fly_vtol.py connects it.

It climbs on its rotors, speeds up until the wing carries it, circles the town, and lands where it
began. The world is east-north-up and the body forward-left-up, so a positive pitch is nose down.
"""

import math
from dataclasses import dataclass

MASS, GRAVITY, DENSITY = 6.0, 9.81, 1.225
INERTIA = (0.65, 0.56, 1.2)  # kg m²
ROTOR_THRUST, TORQUE_RATIO = 8.7e-5, 0.025  # N / (rad/s)², and m
# Each rotor's x and y in m, and the sign of its torque on the body, in the order of /sim/actuators.
ROTORS = ((0.47, -0.42, 1), (-0.47, 0.42, 1), (0.47, 0.42, -1), (-0.47, -0.42, -1))
WING_SLOPE, INCIDENCE = 2.9, math.radians(6)  # area times lift slope, in m²/rad
HEIGHT, RADIUS, CRUISE = 35.0, 90.0, 16.0  # m, m, and m/s through the air


@dataclass
class State:
    position: tuple[float, float, float]
    velocity: tuple[float, float, float]  # in the world
    attitude: tuple[float, float, float]  # roll, pitch and yaw
    rates: tuple[float, float, float]  # about the body's axes
    pressure: float  # the pitot tube's, in Pa

    @property
    def airspeed(self) -> float:
        return math.sqrt(2 * max(self.pressure, 0) / DENSITY)


def clamp(value: float, bound: float) -> float:
    return max(-bound, min(bound, value))


class Pilot:
    def __init__(self, period: float) -> None:
        self.period = period
        self.phase = "take-off"
        self.turned = 0.0  # round the town, in rad
        self.push = [0.0, 0.0, 0.0]  # integrals: of the acceleration that the wind takes in hover,
        self.trim, self.throttle = 0.0, 4500.0  # of the pitch on the wing, and of the pusher's rpm

    def update(self, state: State) -> list[float]:
        """The nine axes of /sim/actuators: four rotors, four surfaces and the pusher."""
        self.choose_phase(state)
        if self.phase == "landed":
            return [0.0] * 9
        if self.phase in ("circle", "return"):
            roll, pitch = self.bank(state), self.pitch_on_the_wing(state)
            return [0.0] * 4 + self.surfaces(state, roll, pitch) + [self.pusher(state)]
        if self.phase == "transition":
            roll, pitch, pusher = 0.0, 0.0, 6500.0
        else:
            roll, pitch, pusher = *self.lean(state), 0.0
        return self.rotors(state, roll, pitch) + self.surfaces(state, roll, pitch) + [pusher]

    def choose_phase(self, state: State) -> None:
        (x, y, z), (east, north, up) = state.position, state.velocity
        distance = math.hypot(x, y)
        if self.phase == "circle" and distance > RADIUS / 2:
            self.turned += (x * north - y * east) / distance**2 * self.period
        is_over, following = {
            "take-off": (z > HEIGHT - 2, "transition"),
            "transition": (state.airspeed > CRUISE - 1.5, "circle"),
            "circle": (self.turned > 1.4 * math.tau, "return"),  # so as to come in against the wind
            "return": (distance < 70, "braking"),
            "braking": (distance < 1.5 and math.hypot(east, north) < 1, "landing"),
            "landing": (z < 0.3 and abs(up) < 0.05, "landed"),
            "landed": (False, ""),
        }[self.phase]
        self.phase = following if is_over else self.phase

    def lean(self, state: State) -> tuple[float, float]:
        """The roll and pitch that bring it over the pad."""
        wanted = []
        for axis in (0, 1):
            error = clamp(-0.5 * state.position[axis], 8) - state.velocity[axis]
            if abs(error) < 2 and state.position[2] > 0.3:
                self.push[axis] = clamp(self.push[axis] + 0.5 * error * self.period, 2)
            wanted.append(1.5 * error + self.push[axis])
        cos, sin = math.cos(state.attitude[2]), math.sin(state.attitude[2])
        forward, left = cos * wanted[0] + sin * wanted[1], cos * wanted[1] - sin * wanted[0]
        # With its nose any higher, the wing would carry it up as it brakes.
        highest = 0.6 * MASS * GRAVITY / (WING_SLOPE * max(state.pressure, 1)) - INCIDENCE
        return clamp(-left / GRAVITY, 0.35), max(clamp(forward / GRAVITY, 0.35), -highest)

    def rotors(self, state: State, roll: float, pitch: float) -> list[float]:
        """Their rpm. They only damp the yaw, so the fin turns the nose into the wind."""
        z, (now_roll, now_pitch, _) = state.position[2], state.attitude
        climb = -min(3, 0.25 + 0.6 * z) if self.phase == "landing" else clamp(HEIGHT - z, 4)
        error = climb - state.velocity[2]
        self.push[2] = clamp(self.push[2] + clamp(error, 1) * self.period, 3)
        weight = MASS * (GRAVITY + clamp(3 * error, 4) + self.push[2])
        wing = state.pressure * WING_SLOPE * clamp(INCIDENCE - now_pitch, 0.26)
        total = max(weight - wing, 10) / max(math.cos(now_roll) * math.cos(now_pitch), 0.7)
        about_x = INERTIA[0] * (50 * (roll - now_roll) - 12 * state.rates[0])
        about_y = INERTIA[1] * (50 * (pitch - now_pitch) - 12 * state.rates[1])
        about_z = clamp(-2 * INERTIA[2] * state.rates[2], 0.3 * total * TORQUE_RATIO)
        thrusts = (
            total + about_x / y - about_y / x + about_z * s / TORQUE_RATIO for x, y, s in ROTORS
        )
        return [math.sqrt(max(each / 4, 0) / ROTOR_THRUST) * 30 / math.pi for each in thrusts]

    def bank(self, state: State) -> float:
        """The roll that steers it anticlockwise round the circle, or to the pad."""
        (x, y, _), (east, north, _) = state.position, state.velocity
        speed, course, turning = math.hypot(east, north), math.atan2(-y, -x), 0.0
        if self.phase == "circle":
            course -= math.pi / 2 - math.atan((math.hypot(x, y) - RADIUS) / 30)
            turning = speed / RADIUS
        turning += 0.7 * math.remainder(course - math.atan2(north, east), math.tau)
        return clamp(-math.atan(speed * turning / GRAVITY), 0.6)

    def pitch_on_the_wing(self, state: State) -> float:
        error = clamp(0.6 * (HEIGHT - state.position[2]), 2) - state.velocity[2]
        self.trim = clamp(self.trim - 0.02 * error * self.period, 0.2)
        return clamp(self.trim - 0.06 * error - 0.05 / math.cos(state.attitude[0]) ** 2, 0.3)

    def pusher(self, state: State) -> float:
        error = CRUISE - state.airspeed
        self.throttle += 150 * error * self.period
        return max(self.throttle + 500 * error, 0)

    def surfaces(self, state: State, roll: float, pitch: float) -> list[float]:
        """In degrees: the left and right ailerons, the elevator and the rudder."""
        (now_roll, now_pitch, _), (p, q, r) = state.attitude, state.rates
        coordinated = -GRAVITY * math.sin(now_roll) / max(state.airspeed, 10)
        aileron = 0.7 * (roll - now_roll) - 0.03 * p
        elevator = 1.2 * (now_pitch - pitch) + 0.08 * q
        angles = -aileron, aileron, elevator, 0.4 * (coordinated - r)
        return [math.degrees(clamp(each, 0.45)) for each in angles]
