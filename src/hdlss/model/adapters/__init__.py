"""The task-specific part of adaptation: one module per task, whose `ADAPTER` is an `Adapter`."""
