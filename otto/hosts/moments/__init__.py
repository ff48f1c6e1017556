"""What the hook does at each moment of a session. Each `answer` returns text for the model."""
