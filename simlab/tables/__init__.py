"""Users' tables: how they are read, dealt into training sets, measured and judged."""
