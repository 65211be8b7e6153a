"""The one pipeline that every host calls: its settings, its stages in order, and its report."""
