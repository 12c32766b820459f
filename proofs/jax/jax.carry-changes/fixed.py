import jax
import jax.numpy as jnp

start = jnp.zeros(3)
print(jax.lax.scan(lambda total, row: (total + row, None), start, jnp.ones((4, 3))))
