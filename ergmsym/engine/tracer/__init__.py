"""Phase boundaries of any problem that can list its competing branches."""
