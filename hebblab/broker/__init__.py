"""The broker, which carries only tickets: messages that say "take the next run"."""
