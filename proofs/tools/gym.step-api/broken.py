import gymnasium as gym

env = gym.make("CartPole-v1")
env.reset()
obs, reward, done, info = env.step(0)
