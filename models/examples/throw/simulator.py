"""A ball thrown through air. Reads `speed,angle,height` from each line, and answers with `distance,apex`."""

import math
import sys

GRAVITY = 9.81  # m/s²
DRAG = 0.02  # 1/m
STEP = 0.005  # s


def throw(speed: float, angle: float, height: float) -> tuple[float, float]:
    x, y, apex = 0.0, height, height
    vx, vy = speed * math.cos(math.radians(angle)), speed * math.sin(math.radians(angle))
    while y >= 0:
        slowing = DRAG * math.hypot(vx, vy)
        vx, vy = vx - slowing * vx * STEP, vy - (GRAVITY + slowing * vy) * STEP
        x, y = x + vx * STEP, y + vy * STEP
        apex = max(apex, y)
    return x - y * vx / vy, apex  # back to where it met the ground


for line in sys.stdin:
    distance, apex = throw(*map(float, line.split(",")))
    print(f"{distance},{apex}", flush=True)  # without the flush, the answer would wait in a buffer
