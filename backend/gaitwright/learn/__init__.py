"""PPO with an adversarial motion prior, and its recipes."""
