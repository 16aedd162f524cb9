"""Stand-ins for what Paddle ships only for GPUs. They supply primitives and change no arithmetic."""
