"""Which captures belong to a page, which of them show it, and in what order."""
