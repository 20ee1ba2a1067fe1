"""The code that needs PyTorch. It is imported only for `learner=network`."""
