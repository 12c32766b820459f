import jax
import jax.numpy as jnp

zeros = jax.jit(lambda n: jnp.zeros(n), static_argnums=0)
print(zeros(3))
