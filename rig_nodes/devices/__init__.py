"""Sources of motion: protocol decoders and recordings played as devices. Private."""
