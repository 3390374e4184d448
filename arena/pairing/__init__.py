"""Who plays whom next. No I/O."""
