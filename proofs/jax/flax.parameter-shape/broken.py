import flax.linen as nn
import jax
import jax.numpy as jnp

model = nn.Dense(2)
variables = model.init(jax.random.key(0), jnp.ones((1, 3)))
print(model.apply(variables, jnp.ones((8, 5))))
