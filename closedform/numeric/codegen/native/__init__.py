"""The guarded kernel as compiled code: vectorised, threaded and cached."""
