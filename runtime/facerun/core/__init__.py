"""What every layer shares: errors, values, arrays, files and running a network."""
