"""A simulated arm with its props, the scripted operator who steers it, and what is drawn of both."""
