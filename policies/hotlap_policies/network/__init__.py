"""Neural networks in NumPy: backpropagation, Adam, and the model file that drives a car."""
