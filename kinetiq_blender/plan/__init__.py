"""What a prompt was read as: data that users see and correct. Only the standard library, so panels can import it."""
