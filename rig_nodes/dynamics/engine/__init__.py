"""Several skeletons in contact, stepped by impulses. `world.World` is the way in."""
