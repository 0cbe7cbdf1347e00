"""Makes a trained model's networks narrower, and teaches them to answer as before."""
