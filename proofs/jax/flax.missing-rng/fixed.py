import flax.linen as nn
import jax

model = nn.Dropout(0.5, deterministic=False)
print(model.apply({}, jax.numpy.ones(4), rngs={"dropout": jax.random.key(0)}))
