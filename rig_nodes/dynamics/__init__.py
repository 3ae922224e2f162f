"""Forces and motion of a skeleton. Private."""
