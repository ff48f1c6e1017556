"""The parts that commands are declared with."""
