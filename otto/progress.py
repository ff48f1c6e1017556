"""How a long job says how it is going."""

from collections.abc import Callable

# It is called with the job's name, the steps done, and their total.
Progress = Callable[[str, int, int], None]
