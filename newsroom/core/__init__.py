"""What every part needs and that knows no model: settings, errors, HTTP and the task queue."""
