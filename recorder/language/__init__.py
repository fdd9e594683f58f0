"""Words, sentences, numbers, units and dates as people write them. Pure."""
