"""What two covariance matrices say about a structure: its equivalent structures, and what they share."""
