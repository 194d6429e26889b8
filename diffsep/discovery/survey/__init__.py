"""One baseline and many conditions, which share an order, most mechanisms and one false discovery rate."""
