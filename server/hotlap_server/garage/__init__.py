"""The race server's side of the garage, which trains and serves people's models."""
