import jax

relu = jax.jit(lambda x: x if x > 0 else 0.0)
assert relu(-1.0) == 0
