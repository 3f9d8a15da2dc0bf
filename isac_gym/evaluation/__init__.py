"""Playing and metering a policy, its statistics, and finding and saving agents."""
