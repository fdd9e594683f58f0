"""The context of a sentence or row: what stands around it and gives it its meaning. Pure."""
