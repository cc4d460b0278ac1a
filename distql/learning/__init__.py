"""The loop, and the parts of a learner that plug into it."""
