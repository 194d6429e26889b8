"""What else can move a slope: hidden causes, gains and sensor noise, fitted and compared by likelihood."""
