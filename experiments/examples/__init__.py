"""Short paradigms without any Python, to start a study of your own from."""
