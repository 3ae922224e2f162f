"""Control laws. Private."""
