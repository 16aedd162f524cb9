"""Stands for your trainer: gradient descent on a parabola, the same on every rank."""

weight = 3.0
for step in range(1, 31):
    print(f"step={step} loss={weight**2:.9f}", flush=True)
    weight -= 0.05 * 2 * weight
