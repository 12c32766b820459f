import gymnasium as gym

env = gym.make("CartPole-v1")
env.reset()
obs, reward, terminated, truncated, info = env.step(0)
