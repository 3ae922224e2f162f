"""From trackers, gloves and recordings to the pose of the operator. Private."""
