"""Applications that interpret motion: tracking, balance and plausibility. Private."""
